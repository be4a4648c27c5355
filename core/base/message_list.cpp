#include "core/base/message_list.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"

namespace rql {

std::optional<std::size_t> MessageList::add(std::optional<Location> location, Diagnostic diagnostic) {
  if (diagnostic.severity == Severity::error && ++errors_ > limits::messages) return std::nullopt;
  if (diagnostic.severity == Severity::warning && ++warnings_ > limits::messages) return std::nullopt;
  entries_.push_back({location, std::move(diagnostic)});
  return entries_.size() - 1;
}

bool MessageList::is_full() const { return errors_ > limits::messages; }

std::vector<Diagnostic> MessageList::finish(const SourceText& source, const Report& report) {
  // In this order a huge file's lines are counted once, and not once for each message.
  std::ranges::stable_sort(
      entries_, {}, [&](const Entry& entry) { return source.outermost(entry.location.value_or(Location{})).offset; });
  std::vector<Diagnostic> errors;
  SourceText::Cursor cursor;
  for (auto& [location, diagnostic] : entries_) {
    diagnostic.place = location ? source.place(*location, cursor) : Place{source.name};
    if (diagnostic.severity == Severity::error) {
      errors.push_back(std::move(diagnostic));
    } else if (report) {
      report(diagnostic);
    }
  }
  if (warnings_ > limits::messages && report)
    report(
        {Severity::note, {source.name}, fmt::format("{} more warnings are not shown", warnings_ - limits::messages)});
  return errors;
}

} // namespace rql
