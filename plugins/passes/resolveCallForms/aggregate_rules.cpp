#include "aggregate_rules.hpp"

#include <rql/messages.hpp>

namespace {

using namespace rql;

/// What lies within a subexpression.
struct Contents {
  bool reads_field = false;
  /// MIN, MAX, AVG or SUMC with a width.
  bool has_window = false;
  bool has_aggregate_call = false;
};

std::string_view name_of_aggregate(Expr node) {
  return node.has(Key::aggregate) ? name_of(node.get<Aggregate>(Key::aggregate)) : node.name();
}

class Checker {
public:
  Checker(Plan plan, Expr expression)
      : plan_(plan), stream_(Stream::holding(expression)), holder_(expression.parent()) {}

  Contents operator()(Expr node, std::span<const Contents> operands) const {
    Contents within;
    for (const Contents& operand : operands) {
      within.reads_field |= operand.reads_field;
      within.has_window |= operand.has_window;
      within.has_aggregate_call |= operand.has_aggregate_call;
    }
    switch (node.kind()) {
    case Kind::reference:
    case Kind::stream_slot:
    case Kind::input_slot:
    case Kind::record_index: return {.reads_field = true};
    case Kind::call: within.reads_field = within.reads_field || plan_.is_expanded(node.name()); return within;
    case Kind::aggregate:
      if (within.has_aggregate_call) refuse_nesting(node);
      [[fallthrough]];
    case Kind::window_result: return {.reads_field = true, .has_window = true};
    case Kind::aggregate_call: check(node, within); return {.reads_field = true, .has_aggregate_call = true};
    default: return within;
    }
  }

private:
  void check(Expr call, Contents within) const {
    const std::string_view name = name_of_aggregate(call);
    if (holder_.is(Kind::rule)) {
      error(call, "Stream '{}' uses a window aggregate in a RULE condition", stream_.name())
          .help("compute {} in a SELECT, and attach the rule to that stream", name);
    } else if (within.has_window || within.has_aggregate_call || holder_.is(Kind::window_group)) {
      refuse_nesting(call);
    } else if (!call.has(Key::rows) && !call.has(Key::duration) && !stream_.from().is(Kind::every)) {
      error(call, "Stream '{}' calls the aggregate '{}' with neither a width nor EVERY", stream_.name(), name)
          .help("for a window that slides, write {}(... : 100) or {}(... : 2s)", name, name)
          .help("for one result for each block, write FROM ... EVERY 2s");
    } else if (!within.reads_field && call.operand_count() != 0) {
      error(call, "Stream '{}' has a window aggregate, {}, that reads no field", stream_.name(), name);
    }
  }

  void refuse_nesting(Expr outer) const {
    error(outer, "Stream '{}' nests one window aggregate inside another", stream_.name())
        .help("compute the inner one in a SELECT of its own");
  }

  Plan plan_;
  Stream stream_;
  Node holder_;
};

} // namespace

void check_aggregates(Plan plan) {
  Stream last;
  for (const Expr call : plan.expressions(Kind::aggregate_call)) {
    if (Stream::holding(call) == last) continue;
    last = Stream::holding(call);
    for (const Expr expression : last.expressions()) fold<Contents>(expression, Checker(plan, expression));
  }
}
