// Refuses MIN, MAX, AVG or SUMC without a window width in a field or a condition, where nothing could evaluate it.
// Reducers in FROM are left alone.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void check_reducers(Plan plan) {
  for (const Expr reducer : plan.expressions(Kind::bare_reducer)) {
    const std::string_view stream = Stream::holding(reducer).name();
    const auto name = reducer.get<Aggregate>(Key::aggregate);
    error(reducer, "Stream '{}' reads the result of stream reducer {} in an expression", stream, name)
        .help("to fold the slots of each record, write FROM {}(...) and read {}[0]", name, stream)
        .help("to fold the last N records, write {}(expression : N)", name)
        .help("to fold each block of N records, write {}(expression) and FROM ... EVERY N", name);
  }
}

} // namespace

RQL_PASS(.name = "checkStreamReducerFieldRefs", .summary = "Keeps stream reducers out of expressions.",
         .establishes = {property::reducers_checked}, .run = check_reducers, .level = 3)
