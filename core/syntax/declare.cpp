// DECLARE (columns | *) STREAM name [, interval] [(FILE | BINFILE | TEXTFILE | DEVICE) 'path'] [TIMEOUT seconds]
//   [DISPOSABLE] [ONESHOT] [HOLD] [WITH (...)]
#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/advice.hpp"
#include "core/syntax/literals.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {

using plan::NodeId;

namespace {

bool at_interval(const Tokens& tokens) {
  return tokens.at(Symbol::integer) || tokens.at(Symbol::decimal) || tokens.at(Symbol::duration) ||
         tokens.at(Symbol::constant);
}

} // namespace

void StatementParser::parse_declare() {
  tokens_.take();
  // What a declaration leaves out is filled in before the first pass.
  const bool has_star = tokens_.accept(Symbol::star);
  const NodeId columns = has_star ? plan_.create(Kind::list, tokens_.previous().location) : parse_columns();
  if (!tokens_.accept(Symbol::stream)) tokens_.fail(has_star ? "STREAM" : "',' or STREAM", {Symbol::stream});
  const Token name = tokens_.expect_name("the stream's name");
  const NodeId source = plan_.create(Kind::source, name.location, {columns});
  if (tokens_.accept(Symbol::comma))
    plan_.set(source, Key::interval, read_interval(tokens_));
  else if (at_interval(tokens_))
    tokens_.fail("',' and the stream's interval", {},
                 {fmt::format("for 360 records a second, write STREAM {}, 1/360", abridged(tokens_.text(name), 40))});
  parse_location(source);
  parse_timeout(source);
  parse_flags(source);
  parse_with(source);
  add_stream(source, name);
  expect_end({Symbol::file, Symbol::device, Symbol::disposable, Symbol::oneshot, Symbol::hold},
             "a DECLARE's clauses come in the order FILE, TIMEOUT, DISPOSABLE, ONESHOT, HOLD, WITH, each at most once");
}

void StatementParser::parse_location(NodeId source) {
  if (tokens_.accept(Symbol::device)) {
    plan_.set(source, Key::source_kind, "DEVICE");
  } else if (tokens_.accept_word("BINFILE")) {
    plan_.set(source, Key::source_kind, "BINFILE");
  } else if (tokens_.accept_word("TEXTFILE")) {
    plan_.set(source, Key::source_kind, "TEXTFILE");
  } else if (tokens_.at(Symbol::string)) {
    tokens_.fail("FILE before the path");
  } else if (!tokens_.accept(Symbol::file)) {
    // The run may supply the data. But a word before a string was meant to say what the string is.
    if (tokens_.at_statement() || at_misspelt_statement() || tokens_.ahead().next().symbol != Symbol::string) return;
    tokens_.fail("FILE, BINFILE, TEXTFILE or DEVICE", {Symbol::file, Symbol::device},
                 suggest_word(tokens_.text(tokens_.current()), {"BINFILE", "TEXTFILE"}));
  }
  plan_.set(source, Key::path, std::string_view(read_nonempty(tokens_, "path")));
}

void StatementParser::parse_timeout(NodeId source) {
  const Location start = tokens_.current().location;
  if (!tokens_.accept_word("TIMEOUT")) return;
  const std::optional<Fraction> timeout = read_timeout(tokens_);
  const Fraction interval = plan_.fraction(source, Key::interval);
  if (const std::string_view kind = plan_.text(source, Key::source_kind); kind != "DEVICE")
    return error(start, "TIMEOUT applies to DEVICE only",
                 {kind.empty() ? "for a FIFO or a port, write DEVICE 'path' in place of FILE 'path'"
                               : fmt::format("a {} is a regular file, which is never waited for", kind)});
  if (!timeout) return;
  plan_.set(source, Key::timeout, *timeout);
  if (interval != 0 && *timeout > interval)
    tokens_.messages().warning(
        tokens_.since(start),
        fmt::format("TIMEOUT {} is longer than the interval {}", timeout->to_string(), interval.to_string()),
        {"while the device is silent, the run falls behind the clock"});
}

void StatementParser::parse_flags(NodeId source) {
  for (const auto& [keyword, flag] : {std::pair(Symbol::disposable, Key::disposable),
                                      std::pair(Symbol::oneshot, Key::oneshot), std::pair(Symbol::hold, Key::hold)}) {
    if (!tokens_.accept(keyword)) continue;
    plan_.set(source, flag, std::int64_t{1});
    if (flag != Key::oneshot && plan_.text(source, Key::source_kind) == "DEVICE")
      error(tokens_.previous().location, fmt::format("DEVICE does not take {}", spelling_of(keyword)),
            {"it applies to files; a DEVICE takes TIMEOUT and ONESHOT"});
  }
}

NodeId StatementParser::parse_columns() {
  const NodeId columns = plan_.create(Kind::list, tokens_.current().location);
  std::unordered_set<std::string_view> names;
  std::int64_t bytes = 0;
  do {
    NodeId column = NodeId::none;
    try {
      column = plan_.append(columns, parse_column());
    } catch (const Abandoned&) {
      skip_to([](Symbol current, Symbol next) {
        return (current == Symbol::comma || current == Symbol::stream) && next == Symbol::name;
      });
      continue;
    }
    const std::string_view name = plan::name(plan_, column);
    if (!names.insert(name).second)
      error(plan_.location(column), fmt::format("Column '{}' is defined more than once", abridged(name, 40)));
    bytes += plan::shape(plan_, column).bytes() * plan_.integer(column, Key::count, 1);
    if (bytes <= limits::record_bytes && std::ssize(plan_.operands(columns)) <= limits::fields) continue;
    error(plan_.location(column),
          bytes > limits::record_bytes
              ? fmt::format("This column takes the record to {} bytes, past the limit of {} MiB", bytes,
                            limits::record_bytes >> 20)
              : fmt::format("This column takes the record past the limit of {} fields", limits::fields));
    throw Abandoned{};
  } while (!tokens_.messages().is_full() && tokens_.accept(Symbol::comma));
  return columns;
}

NodeId StatementParser::parse_column() {
  if (type_named_by(tokens_.current().symbol) && tokens_.ahead().next().symbol == Symbol::name)
    tokens_.fail("a column name", {}, {"the name comes before the type, as in 'level INTEGER'"});
  const Token name = tokens_.expect_name("a column name");
  const std::optional<Type> type = type_named_by(tokens_.current().symbol);
  if (!type)
    tokens_.fail("the column's type",
                 {Symbol::byte_type, Symbol::char_type, Symbol::integer_type, Symbol::uint_type, Symbol::float_type,
                  Symbol::double_type, Symbol::string_type},
                 {tokens_.at(Symbol::open_bracket) ? "an array's length follows its type, as in 'taps INTEGER[25]'"
                                                   : "the types are BYTE, INTEGER, UINT, FLOAT, DOUBLE and STRING[N]"});
  tokens_.take();
  std::int64_t size = 1;
  if (tokens_.at(Symbol::open)) tokens_.fail("'[', ',' or STREAM", {}, {"a length goes in brackets, as in STRING[16]"});
  if (tokens_.accept(Symbol::open_bracket)) {
    size = read_positive(tokens_, "array length");
    tokens_.expect(Symbol::close_bracket, "']'");
  }
  const NodeId column = plan_.create(Kind::field, tokens_.since(name.location));
  plan_.set(column, Key::name, tokens_.text(name));
  plan_.set(column, Key::type, static_cast<std::int64_t>(*type));
  if (*type == Type::string || size > 1) plan_.set(column, *type == Type::string ? Key::length : Key::count, size);
  parse_with(column);
  return column;
}

} // namespace rql::syntax
