#include "core/base/diagnostic.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <rql/spelling.hpp>

#include "core/base/utf8.hpp"

namespace rql {

Error::Error(Fault fault, std::vector<Diagnostic> diagnostics) : fault_(fault), diagnostics_(std::move(diagnostics)) {}

Error::Error(Fault fault, std::string message, Place place, std::vector<std::string> help, std::vector<Remedy> remedies)
    : fault_(fault),
      diagnostics_{{Severity::error, std::move(place), std::move(message), std::move(help), std::move(remedies)}} {}

Error io_error(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  return {Fault::io, fmt::format("cannot {} '{}': {}", action, abridged(path, 400), reason)};
}

std::string abridged(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  const std::size_t head = character_start(text, most / 2);
  const std::size_t tail = character_start(text, text.size() - most / 2);
  return fmt::format("{}...{}", text.substr(0, head), text.substr(tail));
}

std::vector<std::string> did_you_mean(std::string_view word, const std::vector<std::string_view>& names) {
  NearestName nearest(word);
  for (const std::string_view name : names) nearest.consider(name);
  if (nearest.best().empty()) return {};
  return {fmt::format("did you mean '{}'?", nearest.best())};
}

} // namespace rql
