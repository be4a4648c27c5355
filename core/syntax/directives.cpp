// STORAGE, SUBSTRAT, ROTATION, START and DEFAULT VOLATILE.
#include <fmt/core.h>

#include "core/base/clock.hpp"
#include "core/syntax/literals.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {

void StatementParser::parse_directive() {
  const bool follows_statement = !tokens_.current().starts_line && is_past_preamble_;
  const Token keyword = tokens_.take();
  std::string value;
  std::string_view name;
  if (keyword.symbol == Symbol::storage) {
    name = ":STORAGE";
    value = read_nonempty(tokens_, "directory");
    if (follows_statement && equal_ignoring_case(value, name_of(Profile::memory)))
      tokens_.messages().warning(tokens_.since(keyword.location),
                                 fmt::format("STORAGE '{}' names the directory for all streams", value),
                                 {"to keep this stream in memory, write STORAGE MEMORY, without quotes"});
    if (!value.ends_with('/')) value += '/';
  } else if (keyword.symbol == Symbol::substrat) {
    name = ":SUBSTRAT";
    value = read_nonempty(tokens_, "profile");
    if (!value.empty()) profile_named(value, true);
  } else {
    name = ":ROTATION";
    value = read_nonempty(tokens_, "path");
  }
  const Location whole = tokens_.since(keyword.location);
  if (directives_.contains(name))
    error(whole, fmt::format("The directive {} is defined more than once", spelling_of(keyword.symbol)));
  add_directive(whole, name, value);
}

void StatementParser::parse_default_volatile() {
  const Location start = tokens_.take().location;
  tokens_.expect_keyword(Symbol::volatile_);
  const Location whole = tokens_.since(start);
  if (directives_.contains(":DEFAULT")) {
    error(whole, "DEFAULT VOLATILE may occur only once");
  } else if (is_past_preamble_) {
    error(whole, "DEFAULT VOLATILE must precede DECLARE, SELECT and RULE", {"move it to the top of the file"});
  }
  add_directive(whole, ":DEFAULT", "VOLATILE");
}

void StatementParser::parse_start() {
  const Help help = {
      "write START '2024-03-01T09:00', with Z or an offset such as +01:00 if need be, or START MIDNIGHT"};
  const Location keyword = tokens_.take().location;
  std::string value = "MIDNIGHT";
  if (!tokens_.accept_word(value)) {
    if (!tokens_.at(Symbol::string)) tokens_.fail("a date in single quotes, or MIDNIGHT", {}, help);
    value = read_string(tokens_, "date");
    if (!parse_date(value))
      error(tokens_.previous().location, fmt::format("'{}' is not a date in ISO 8601", abridged(value, 40)), help);
  }
  const Location whole = tokens_.since(keyword);
  if (directives_.contains(":START")) error(whole, "START may occur only once");
  add_directive(whole, ":START", value);
}

void StatementParser::add_directive(Location location, std::string_view name, std::string_view value) {
  directives_.insert(name);
  const plan::NodeId directive = plan_.create(Kind::directive, location);
  plan_.set(directive, Key::name, name);
  plan_.set(directive, Key::value, value);
  plan_.append(plan_.root(), directive);
}

/// The name is that of the token just taken, which is blamed if it names no profile.
Profile StatementParser::profile_named(std::string_view name, bool in_any_case) const {
  std::vector<std::string_view> names;
  for (RqlProfile each = RQL_PROFILE_DEFAULT; each <= RQL_PROFILE_GENERIC; ++each) {
    names.push_back(name_of(Profile{each}));
    if (equal_ignoring_case(name, names.back()) && (in_any_case || classify(name) != Symbol::name))
      return Profile{each};
  }
  Help help = did_you_mean(name, names);
  if (help.empty()) help = {"the profiles are DEFAULT, MEMORY, DIRECT, POSIX, POSIXSHD and GENERIC"};
  error(tokens_.previous().location, fmt::format("'{}' is not a storage profile", abridged(name, 40)), std::move(help));
  return Profile::standard;
}

} // namespace rql::syntax
