#include "core/syntax/messages.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/base/limits.hpp"

namespace rql::syntax {

void Messages::error(Location location, std::string message, Help help) {
  if (++errors_ <= limits::messages)
    entries_.push_back({location, {Severity::error, {}, std::move(message), std::move(help)}});
}

void Messages::redefinition(Location location, std::string message, Location first) {
  error(location, std::move(message));
  if (!is_full()) entries_.back().first_definition = first;
}

void Messages::warning(Location location, std::string message, Help help) {
  if (++warnings_ <= limits::messages)
    entries_.push_back({location, {Severity::warning, {}, std::move(message), std::move(help)}});
}

bool Messages::is_full() const { return errors_ > limits::messages; }

// Lines are counted in the order of the text, so that a huge file is read once and not once for each message.

void Messages::name_first_definitions(const SourceText& source) {
  std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.first_definition.offset; });
  SourceText::Cursor cursor;
  for (Entry& entry : entries_)
    if (entry.first_definition != Location{})
      entry.diagnostic.help = {
          fmt::format("it is first defined on line {}", source.place(entry.first_definition, cursor).line)};
}

void Messages::finish(const SourceText& source, const Report& report) {
  name_first_definitions(source);
  std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.location.offset; });
  std::vector<Diagnostic> errors;
  SourceText::Cursor cursor;
  for (auto& [location, diagnostic, first_definition] : entries_) {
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
