#include "apps/common/query_options.hpp"

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::cli {
namespace {

std::map<std::string, std::string> assignments_in(const std::vector<std::string>& values, std::string_view usage,
                                                  std::vector<std::string> if_repeated = {}) {
  std::map<std::string, std::string> assignments;
  for (const std::string& value : values) {
    const std::size_t sign = value.find('=');
    if (sign == std::string::npos || sign == 0 || sign + 1 == value.size())
      throw Error(Fault::usage, fmt::format("expected {}, found '{}'", usage, abridged(value)));
    const std::string given = value.substr(sign + 1);
    if (const auto entry = assignments.emplace(value.substr(0, sign), given).first; entry->second != given)
      throw Error(Fault::usage,
                  fmt::format("{} gives '{}' both '{}' and '{}'", usage.substr(0, usage.find(' ')),
                              abridged(entry->first), abridged(entry->second), abridged(given)),
                  {}, std::move(if_repeated));
  }
  return assignments;
}

} // namespace

void QueryOptions::add_to(Command command) {
  command.option("--set", constants_, "Replace the value of a LET; may be repeated").value_name("NAME=VALUE");
  command.option("--source", sources_, "Read a declared stream from this file; may be repeated")
      .value_name("STREAM=FILE");
}

syntax::Overrides QueryOptions::overrides() const {
  return {assignments_in(constants_, "--set NAME=VALUE"),
          assignments_in(sources_, "--source STREAM=FILE",
                         {"a stream reads one file; running a plan on each of many is the job of --each"})};
}

} // namespace rql::cli
