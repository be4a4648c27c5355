#include "apps/common/query_options.hpp"

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::cli {
namespace {

std::map<std::string, std::string> assignments_in(const std::vector<std::string>& values, std::string_view usage) {
  std::map<std::string, std::string> assignments;
  for (const std::string& value : values) {
    const std::size_t sign = value.find('=');
    if (sign == std::string::npos || sign == 0 || sign + 1 == value.size())
      throw Error(Fault::usage, fmt::format("expected {}, found '{}'", usage, abridged(value)));
    assignments[value.substr(0, sign)] = value.substr(sign + 1);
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
  return {assignments_in(constants_, "--set NAME=VALUE"), assignments_in(sources_, "--source STREAM=FILE")};
}

} // namespace rql::cli
