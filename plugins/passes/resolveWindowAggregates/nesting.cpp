#include "nesting.hpp"

#include <rql/messages.hpp>

using namespace rql;

namespace {

/// The aggregates within a subexpression.
struct Within {
  /// MIN, MAX, AVG or SUMC with a plain width.
  bool keyword_window = false;
  bool block = false;
  bool call = false;
};

bool settle(Field field) {
  bool is_sound = true;
  fold<Within>(field.expression(), [&](Expr node, std::span<const Within> operands) {
    Within within;
    for (const Within& each : operands)
      within = {within.keyword_window || each.keyword_window, within.block || each.block, within.call || each.call};
    if (!node.is(Kind::aggregate) && !node.is(Kind::aggregate_call) && !node.is(Kind::window_result)) return within;

    const bool is_keyword = node.has(Key::aggregate);
    const bool is_block = node.is(Kind::aggregate_call) && !node.has(Key::rows);
    if (is_keyword && within.keyword_window) {
      refuse_nested_keywords(node);
      is_sound = false;
    } else if (is_block && within.block) {
      error(node, "Stream '{}' nests the aggregate of a block inside another", Stream::holding(node).name())
          .help("the inner one has a single value for each block, and only when the block has ended")
          .help("give one of them a width; or compute the inner one in a SELECT of its own, and read or join that");
      is_sound = false;
    } else if (node.is(Kind::aggregate) && within.call && node.get<std::int64_t>(Key::rows) > 0) {
      node.set_kind(Kind::aggregate_call);
    }
    return Within{within.keyword_window || (is_keyword && !is_block && !node.has(Key::latest)),
                  within.block || is_block, within.call || node.is(Kind::aggregate_call)};
  });
  return is_sound;
}

} // namespace

void refuse_nested_keywords(Expr outer) {
  error(outer, "Stream '{}' nests one window aggregate inside another", Stream::holding(outer).name())
      .help("MIN, MAX, AVG and SUMC do not nest, but minimum, maximum, mean and sum do");
}

bool settle_nested_aggregates(Plan plan) {
  bool is_sound = true;
  Stream last;
  for (const Expr call : plan.expressions(Kind::aggregate_call)) {
    if (Stream::holding(call) == last) continue;
    last = Stream::holding(call);
    for (const Field field : last.fields())
      if (!field.walk(Kind::aggregate_call).empty()) is_sound &= settle(field);
  }
  return is_sound;
}
