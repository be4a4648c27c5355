#include "aggregate_rules.hpp"

#include <algorithm>

#include <rql/messages.hpp>

namespace {

using namespace rql;

std::string_view name_of_aggregate(Expr node) {
  return node.has(Key::aggregate) ? name_of(node.get<Aggregate>(Key::aggregate)) : node.name();
}

bool is_condition(Plan plan, Stream stream) {
  return stream.is(Kind::substrate) && std::ranges::any_of(plan.streams(Kind::query), [&](Stream query) {
           return std::ranges::any_of(query.from().walk<From>(Kind::read), [&](From read) {
             return read.stream() == stream && (read.parent().is(Kind::where) || read.parent().is(Kind::every));
           });
         });
}

void check_call(Plan plan, Expr call, bool is_in_rule, bool reads_field) {
  const Stream stream = Stream::holding(call);
  const std::string_view name = name_of_aggregate(call);
  if (is_in_rule) {
    error(call, "Stream '{}' uses a window aggregate in a RULE condition", stream.name())
        .help("compute {} in a SELECT, and attach the rule to that stream", name);
  } else if (!call.has(Key::rows) && !call.has(Key::duration) && !stream.from().is(Kind::every)) {
    if (is_condition(plan, stream)) {
      error(call, "Stream '{}' calls the aggregate '{}' without a width in a condition", stream.name(), name)
          .help("a condition is tested on each input record, so give it a window, as in {}(... : 2s)", name)
          .help("to choose among blocks or runs, write another SELECT that reads this one, with the WHERE");
      return;
    }
    error(call, "Stream '{}' calls the aggregate '{}' with neither a width nor EVERY", stream.name(), name)
        .help("for a window that slides, write {}(... : 100) or {}(... : 2s)", name, name)
        .help("for one result for each block, write FROM ... EVERY 2s");
  } else if (!reads_field && call.operand_count() != 0) {
    error(call, "Stream '{}' has a window aggregate, {}, that reads no field", stream.name(), name)
        .help("to count records, write count(index())");
  }
}

void check_calls_in(Plan plan, Expr expression) {
  const bool is_in_rule = expression.parent().is(Kind::rule);
  fold<int>(expression, [&](Expr node, std::span<const int> operands) -> int {
    const bool reads_field = std::ranges::any_of(operands, std::identity());
    switch (node.kind()) {
    case Kind::aggregate_call: check_call(plan, node, is_in_rule, reads_field); [[fallthrough]];
    case Kind::aggregate:
    case Kind::window_result:
    case Kind::reference:
    case Kind::stream_slot:
    case Kind::input_slot:
    case Kind::record_index: return true;
    case Kind::call: return reads_field || plan.is_expanded(node.name());
    default: return reads_field;
    }
  });
}

/// Without EVERY, resolveStreamIntervals refuses this. A helper that a pass has joined to FROM is not the user's doing.
void check_keyword_windows(Node every) {
  const auto is_helper = [](From read) { return read.stream() && read.stream().is(Kind::substrate); };
  if (every.operand(0).is(Kind::read) || std::ranges::any_of(every.walk<From>(Kind::read), is_helper)) return;
  const Stream stream = Stream::holding(every);
  if (const std::vector<Node> windows = stream.field_list().walk(Kind::aggregate); !windows.empty())
    error(windows.front(), "Stream '{}' uses a window aggregate, so its FROM clause must be a single stream reference",
          stream.name())
        .help("minimum, maximum, mean and sum work over any FROM");
}

} // namespace

void check_aggregates(Plan plan) {
  Stream last;
  for (const Expr call : plan.expressions(Kind::aggregate_call)) {
    if (Stream::holding(call) == last) continue;
    last = Stream::holding(call);
    for (const Expr expression : last.expressions()) check_calls_in(plan, expression);
  }
  for (const Node every : plan.root().walk(Kind::every)) check_keyword_windows(every);
}
