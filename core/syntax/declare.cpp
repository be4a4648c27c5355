// DECLARE columns STREAM name, interval FILE 'path' [DISPOSABLE] [ONESHOT] [HOLD]
#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/literals.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {

using plan::NodeId;

void StatementParser::parse_declare() {
  tokens_.take();
  const NodeId columns = parse_columns();
  if (!tokens_.accept(Symbol::stream)) tokens_.fail("',' or STREAM", {Symbol::stream});
  const Token name = tokens_.expect_name("the stream's name");
  const NodeId source = plan_.create(Kind::source, name.location, {columns});
  if (!tokens_.accept(Symbol::comma))
    tokens_.fail("',' and the stream's interval", {},
                 {fmt::format("for 360 records a second, write STREAM {}, 1/360", abridged(tokens_.text(name), 40))});
  plan_.set(source, Key::interval, read_interval(tokens_));
  tokens_.expect_keyword(Symbol::file);
  plan_.set(source, Key::path, std::string_view(read_setting(tokens_, "path")));
  for (const auto& [keyword, flag] : {std::pair(Symbol::disposable, Key::disposable),
                                      std::pair(Symbol::oneshot, Key::oneshot), std::pair(Symbol::hold, Key::hold)})
    if (tokens_.accept(keyword)) plan_.set(source, flag, std::int64_t{1});
  add_stream(source, name);
  expect_end({Symbol::disposable, Symbol::oneshot, Symbol::hold},
             "a DECLARE's options come in the order DISPOSABLE, ONESHOT, HOLD, each at most once");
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
  return column;
}

} // namespace rql::syntax
