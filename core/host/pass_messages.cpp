#include "core/host/pass_messages.hpp"

namespace rql::host {
namespace {

constexpr std::size_t longest_message = 1000;
constexpr std::size_t longest_word = 220;

/// Shortens huge names first, so that the words between them survive.
std::string shortened(std::string_view message) {
  std::string kept;
  while (!message.empty()) {
    const std::string_view word = message.substr(0, message.find(' ', 1));
    kept += abridged(word, longest_word);
    message.remove_prefix(word.size());
  }
  return abridged(kept, longest_message);
}

/// The message with "g$12" as "g$", which is the same for every instance of a generator.
std::string without_ordinals(std::string_view message) {
  std::string general;
  for (const char each : message)
    if (!general.ends_with('$') || each < '0' || each > '9') general += each;
  return general;
}

} // namespace

void PassMessages::add(Severity severity, Location location, std::string_view message) {
  std::string text = shortened(message);
  last_.reset();
  if (severity != Severity::note && !seen_.emplace(location.offset, severity, without_ordinals(text)).second) return;
  last_ = list_.add(location == Location{} ? std::nullopt : std::optional(location), {severity, {}, std::move(text)});
  if (list_.is_full()) throw Enough{};
}

void PassMessages::add_help(std::string_view help) {
  if (last_) list_.add_help(*last_, shortened(help));
}

} // namespace rql::host
