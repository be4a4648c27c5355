#include "core/syntax/messages.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/base/limits.hpp"

namespace rql::syntax {

void Messages::error(Location location, std::string message, Help help) {
  has_errors_ = true;
  list_.add(in_query(location), {Severity::error, {}, std::move(message), std::move(help)});
}

void Messages::redefinition(Location location, std::string message, Location first) {
  if (const auto index = list_.add(in_query(location), {Severity::error, {}, std::move(message)}))
    redefinitions_.push_back({*index, in_query(first)});
}

void Messages::warning(Location location, std::string message, Help help) {
  list_.add(in_query(location), {Severity::warning, {}, std::move(message), std::move(help)});
}

void Messages::name_first_definitions(const SourceText& source) {
  // The cursor only goes forward.
  std::ranges::sort(redefinitions_, {}, [](const Redefinition& each) { return each.first.offset; });
  SourceText::Cursor cursor;
  for (const auto& [message, first] : redefinitions_)
    list_.add_help(message, fmt::format("it is first defined on line {}", source.place(first, cursor).line));
}

void Messages::finish(const SourceText& source, const Report& report) {
  name_first_definitions(source);
  std::vector<Diagnostic> errors = list_.finish(source, report);
  if (is_full())
    errors.push_back({Severity::note, {source.name}, fmt::format("stopped after {} errors", limits::messages)});
  if (!errors.empty()) throw Error(Fault::syntax, std::move(errors));
}

} // namespace rql::syntax
