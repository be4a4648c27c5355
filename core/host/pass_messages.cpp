#include "core/host/pass_messages.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"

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
  last_was_kept_ = false;
  if (severity != Severity::note && !seen_.emplace(location.offset, severity, without_ordinals(text)).second) return;
  if (severity == Severity::error && ++errors_ > limits::messages) throw Enough{};
  if (severity == Severity::warning && ++warnings_ > limits::messages) return;
  entries_.push_back({location, {.severity = severity, .message = std::move(text)}});
  last_was_kept_ = true;
}

void PassMessages::add_help(std::string_view help) {
  if (last_was_kept_) entries_.back().diagnostic.help.push_back(shortened(help));
}

std::vector<Diagnostic> PassMessages::finish(const Report& report) {
  std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.location.offset; });
  std::vector<Diagnostic> errors;
  SourceText::Cursor cursor;
  for (auto& [location, diagnostic] : entries_) {
    diagnostic.place = location == Location{} ? Place{source_.name} : source_.place(location, cursor);
    if (diagnostic.severity == Severity::error) {
      errors.push_back(std::move(diagnostic));
    } else if (report) {
      report(diagnostic);
    }
  }
  if (warnings_ > limits::messages && report)
    report(
        {Severity::note, {source_.name}, fmt::format("{} more warnings are not shown", warnings_ - limits::messages)});
  return errors;
}

} // namespace rql::host
