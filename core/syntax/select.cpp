// SELECT list STREAM name[N] FROM streams [WHERE condition] [EVERY width [PARTIAL] | EVERY ALL | WHILE condition]
//   [FILE 'path'] [RETENTION n [n]] [VOLATILE | PERSISTENT] [STORAGE profile] [WITH (...)]
#include <fmt/core.h>

#include "core/syntax/literals.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {

using plan::NodeId;

namespace {

Help explain_end_of_list(Symbol found) {
  switch (found) {
  case Symbol::from: return {"a SELECT names its result before FROM, as in SELECT ... STREAM result FROM ..."};
  case Symbol::name: return {"put ',' between two items, or AS before a field's name"};
  case Symbol::close: return {"no '(' is open here"};
  default: return {};
  }
}

/// A name, `*`, or a name and `*`. A pass puts the name of the slot that the item reads in the place of the star.
std::string read_field_name(Tokens& tokens) {
  if (tokens.accept(Symbol::star)) return "*";
  const std::string name(tokens.text(tokens.expect_name("the field's name")));
  return tokens.accept(Symbol::star) ? name + '*' : name;
}

} // namespace

void StatementParser::parse_select() {
  tokens_.take();
  const NodeId list = parse_list();
  if (!tokens_.accept(Symbol::stream))
    tokens_.fail(tokens_.at(Symbol::from) ? "STREAM" : "an operator, ',' or STREAM", {Symbol::stream},
                 explain_end_of_list(tokens_.current().symbol));
  const Token name = tokens_.expect_name("the stream's name");
  std::optional<std::int64_t> instances;
  if (tokens_.accept(Symbol::open_bracket)) {
    instances = read_size(tokens_, "generator size");
    tokens_.expect(Symbol::close_bracket, "']'");
  }
  if (tokens_.at(Symbol::comma)) tokens_.fail("FROM", {}, {"a SELECT's interval follows from its FROM clause"});
  if (tokens_.at(Symbol::minus) || tokens_.at(Symbol::dot))
    tokens_.fail("FROM", {}, {"a name has only letters, digits, '_' and '$'"});
  tokens_.expect_keyword(Symbol::from);

  const NodeId query = plan_.create(
      Kind::query, name.location,
      {list, parse_input(), plan_.create(Kind::list, name.location), plan_.create(Kind::list, name.location)});
  if (instances) plan_.set(query, Key::instances, *instances);
  parse_storage_clauses(query);
  parse_with(query);
  add_stream(query, name);
  expect_end({Symbol::file, Symbol::retention, Symbol::volatile_, Symbol::persistent, Symbol::storage},
             "a SELECT's clauses come in the order WHERE, EVERY or WHILE, FILE, RETENTION, VOLATILE or PERSISTENT, "
             "STORAGE, WITH, each at most once");
}

NodeId StatementParser::parse_list() {
  const NodeId list = plan_.create(Kind::list, tokens_.current().location);
  Lexer ahead = tokens_.ahead();
  if (tokens_.at(Symbol::star) ||
      (tokens_.at(Symbol::name) && ahead.next().symbol == Symbol::dot && ahead.next().symbol == Symbol::star)) {
    plan_.append(list, parse_star());
    return list;
  }
  try {
    do plan_.append(list, parse_item());
    while (tokens_.accept(Symbol::comma));
  } catch (const Abandoned&) {
    if (tokens_.scope().open != nullptr) throw;
    skip_to([](Symbol current, Symbol next) { return current == Symbol::stream && next == Symbol::name; });
  }
  return list;
}

NodeId StatementParser::parse_star() {
  const Token first = tokens_.current();
  while (tokens_.take().symbol != Symbol::star) continue;
  if (tokens_.at(Symbol::comma))
    tokens_.fail("STREAM", {}, {"a star must be the whole list; beside other items, a[_] gives each slot of a"});
  const NodeId star = plan_.create(Kind::star, tokens_.since(first.location));
  if (first.symbol == Symbol::name) plan_.set(star, Key::stream, tokens_.text(first));
  return plan_.create(Kind::field, plan_.location(star), {star});
}

NodeId StatementParser::parse_item() {
  const Location start = tokens_.current().location;
  const NodeId field = plan_.create(Kind::field, start, {expressions_.parse_value()});
  if (tokens_.accept_word("AS")) plan_.set(field, Key::name, std::string_view(read_field_name(tokens_)));
  plan_.set_location(field, tokens_.since(start));
  parse_with(field);
  return field;
}

/// FROM, under the clauses that say which of its records the list sees, and in which blocks.
NodeId StatementParser::parse_input() {
  NodeId input = from_.parse();
  if (const Location keyword = tokens_.current().location; tokens_.accept_word("WHERE"))
    input = plan_.create(Kind::where, keyword, {input, expressions_.parse_value()});
  const Location keyword = tokens_.current().location;
  if (tokens_.accept_word("EVERY")) {
    input = parse_every(input, keyword);
  } else if (tokens_.accept_word("WHILE")) {
    input = plan_.create(Kind::every, keyword, {input, expressions_.parse_value()});
    for (const Key key : {Key::step, Key::runs}) plan_.set(input, key, std::int64_t{1});
  } else {
    return input;
  }
  if (tokens_.at_word("WHERE"))
    tokens_.fail("the end of the statement", {},
                 {"a WHERE that chooses input records comes before EVERY or WHILE",
                  "to choose among the blocks or runs, write another SELECT that reads this one, with the WHERE"});
  if (tokens_.at_word("EVERY") || tokens_.at_word("WHILE"))
    tokens_.fail("the end of the statement", {},
                 {"a SELECT has one EVERY or one WHILE; to group its records again, write another that reads it"});
  return input;
}

NodeId StatementParser::parse_every(NodeId input, Location keyword) {
  const bool is_whole = !tokens_.names_number(tokens_.current()) && tokens_.accept_word("ALL");
  const Width block = is_whole ? Width{std::int64_t{1}}
                      : tokens_.at(Symbol::integer) && tokens_.ahead().next().symbol != Symbol::slash
                          ? Width{read_positive(tokens_, "block of EVERY")}
                          : read_width(tokens_, plan_, "block of EVERY");
  const NodeId every = plan_.create(Kind::every, tokens_.since(keyword), {input});
  block.put_on(plan_, every, Key::step);
  if (is_whole || tokens_.accept_word("PARTIAL"))
    plan_.set(every, is_whole ? Key::whole : Key::partial, std::int64_t{1});
  return every;
}

void StatementParser::parse_storage_clauses(NodeId query) {
  if (tokens_.accept(Symbol::file)) plan_.set(query, Key::path, std::string_view(read_nonempty(tokens_, "path")));
  Location retention = tokens_.current().location;
  if (tokens_.accept(Symbol::retention)) {
    plan_.set(query, Key::retention, read_positive(tokens_, "RETENTION capacity"));
    if (at_integer(tokens_)) plan_.set(query, Key::segments, read_integer(tokens_, "number of segments"));
    retention = tokens_.since(retention);
  }
  const Profile profile = parse_profile();
  plan_.set(query, Key::profile, static_cast<std::int64_t>(profile));
  if (plan_.has(query, Key::retention)) check_retention(query, profile, retention);
}

/// The profile in force, from the last two clauses and DEFAULT VOLATILE.
Profile StatementParser::parse_profile() {
  const Location start = tokens_.current().location;
  const bool is_volatile = tokens_.accept(Symbol::volatile_);
  const bool is_persistent = !is_volatile && tokens_.accept(Symbol::persistent);
  Profile profile = !is_persistent && directives_.contains(":DEFAULT") ? Profile::memory : Profile::standard;
  if (tokens_.at(Symbol::storage) && !tokens_.at_statement()) {
    tokens_.take();
    if (tokens_.at_statement() ? !tokens_.at(Symbol::default_)
                               : !tokens_.at(Symbol::name) && !is_reserved(tokens_.current().symbol))
      tokens_.fail("a storage profile, or a directory in single quotes");
    profile = profile_named(tokens_.text(tokens_.take()), false);
    if (is_persistent && profile == Profile::memory)
      error(tokens_.since(start), "PERSISTENT conflicts with STORAGE MEMORY");
  }
  return is_volatile ? Profile::memory : profile;
}

void StatementParser::check_retention(NodeId query, Profile profile, Location clause) {
  const std::string stream = abridged(tokens_.text(plan_.location(query)), 40);
  const std::int64_t capacity = plan_.integer(query, Key::retention);
  const bool has_segments = plan_.has(query, Key::segments);
  if (profile == Profile::memory) {
    if (has_segments)
      error(clause, fmt::format("RETENTION with two numbers sets segments on disk, but '{}' is kept in memory", stream),
            {fmt::format("write RETENTION {} to keep that many records in memory", capacity)});
  } else if (!has_segments) {
    error(clause,
          fmt::format("RETENTION with one number sets only the size of a MEMORY ring, but '{}' is on disk", stream),
          {fmt::format("write RETENTION {0} 2 to keep two files of {0} records, or add VOLATILE", capacity)});
  } else if (profile != Profile::standard && profile != Profile::direct) {
    tokens_.messages().warning(
        clause,
        fmt::format("RETENTION is ignored for '{}', since STORAGE {} has no segments", stream, name_of(profile)),
        {"the profiles with segments are DEFAULT and DIRECT"});
    plan_.set(query, Key::retention, {});
    plan_.set(query, Key::segments, {});
  }
}

} // namespace rql::syntax
