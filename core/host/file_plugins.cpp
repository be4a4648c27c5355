#include "core/host/file_plugins.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace rql::host {

SlotList::SlotList(const value::Schema& schema) {
  names_.reserve(value::slot_count(schema));
  for (const value::Field& field : schema)
    for (std::int64_t i = 0; i < field.count; ++i) {
      const std::string& name =
          names_.emplace_back(field.count == 1 ? field.name : fmt::format("{}_{}", field.name, i));
      slots_.push_back({{name.data(), name.size()},
                        static_cast<RqlType>(field.shape.type),
                        static_cast<std::size_t>(field.shape.length)});
    }
}

Diagnostic to_diagnostic(const RqlProblem& problem, const std::string& path) {
  constexpr std::size_t longest_line = 1000;
  std::vector<std::string> lines;
  for (std::string_view rest(problem.message.data, problem.message.size); lines.empty() || !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    lines.push_back(abridged(line, longest_line));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  const std::string file = problem.file.size != 0 ? std::string(problem.file.data, problem.file.size) : path;
  return {Severity::error, {file, problem.line, problem.column}, lines.front(), {lines.begin() + 1, lines.end()}};
}

} // namespace rql::host
