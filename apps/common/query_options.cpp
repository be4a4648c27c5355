#include "apps/common/query_options.hpp"

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::cli {
namespace {

std::pair<std::string, std::string> assignment_in(const std::string& text, std::string_view usage) {
  const std::size_t sign = text.find('=');
  if (sign == std::string::npos || sign == 0 || sign + 1 == text.size())
    throw Error(Fault::usage, fmt::format("expected {}, found '{}'", usage, abridged(text)));
  return {text.substr(0, sign), text.substr(sign + 1)};
}

} // namespace

void QueryOptions::add_to(Command command) {
  command.option("--set", constants_, "Replace the value of a LET; may be repeated").value_name("NAME=VALUE");
  command.option("--source", sources_, "Read a declared stream from this file; may be repeated")
      .value_name("STREAM=FILE");
}

syntax::Overrides QueryOptions::overrides() const {
  std::map<std::string, std::string> constants, files;
  for (const std::string& text : constants_) {
    const auto [name, value] = assignment_in(text, "--set NAME=VALUE");
    if (const std::string& first = constants.emplace(name, value).first->second; first != value)
      throw Error(Fault::usage,
                  fmt::format("--set gives '{}' both '{}' and '{}'", abridged(name), abridged(first), abridged(value)));
  }
  for (const std::string& text : sources_) {
    const auto [stream, file] = assignment_in(text, "--source STREAM=FILE");
    if (const std::string& first = files.emplace(stream, file).first->second; first != file)
      throw Error(
          Fault::usage,
          fmt::format("--source gives '{}' both '{}' and '{}'", abridged(stream), abridged(first), abridged(file)), {},
          {"a stream reads one file; running a plan on each of many is the job of --each"});
  }
  return {constants, files};
}

} // namespace rql::cli
