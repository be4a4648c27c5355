#include "core/syntax/messages.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"

namespace rql::syntax {

void Messages::error(Location location, std::string message, Help help) {
  if (++errors_ <= limits::messages)
    entries_.emplace_back(location, Diagnostic{Severity::error, {}, std::move(message), std::move(help)});
}

void Messages::warning(Location location, std::string message, Help help) {
  if (++warnings_ <= limits::messages)
    entries_.emplace_back(location, Diagnostic{Severity::warning, {}, std::move(message), std::move(help)});
}

bool Messages::is_full() const { return errors_ > limits::messages; }

void Messages::finish(const SourceText& source, const Report& report) {
  std::ranges::stable_sort(entries_, {}, [](const auto& entry) { return entry.first.offset; });
  std::vector<Diagnostic> errors;
  SourceText::Cursor cursor;
  for (auto& [location, diagnostic] : entries_) {
    diagnostic.place = source.place(location, cursor);
    if (diagnostic.severity == Severity::error) {
      errors.push_back(std::move(diagnostic));
    } else if (report) {
      report(diagnostic);
    }
  }
  if (warnings_ > limits::messages && report)
    report(
        {Severity::note, {source.name}, fmt::format("{} more warnings are not shown", warnings_ - limits::messages)});
  if (is_full())
    errors.push_back({Severity::note, {source.name}, fmt::format("stopped after {} errors", limits::messages)});
  if (!errors.empty()) throw Error(Fault::syntax, std::move(errors));
}

} // namespace rql::syntax
