// The part of Expressions that goes from the input's rate to that of the blocks.
//
// If all blocks have one length, an aggregate of a block is an aggregate with a step, and any other term is sampled at
// the block's last row. Blocks of unlike length take a `gather`, which runs at the input's rate and puts each result in
// the last row of its block. Under EVERY those rows are known beforehand, and are sampled in the same way. Under WHILE
// and EVERY ALL they are not, so the stream keeps the input's rate, and a mask makes it NULL between its records.
#include "core/engine/lowering/expressions.hpp"
#include "core/plan/copy.hpp"

namespace rql::engine {

using plan::NodeId;

bool Expressions::has_even_blocks() const {
  return input_.ratio().result == 1 && !has_clause(Key::partial) && !ends_anywhere();
}

/// The term at the last input record of each block.
Expressions::Term Expressions::by_block(const Term& term) {
  if (term.is_by_block || input_.blocks() == NodeId::none) return term;
  if (!has_clause(Key::partial) || builder_.is_constant(term.slots)) return at_block_ends(term);
  return gather(NodeId::none, {&term.slots, 1}, term, false);
}

Expressions::Term Expressions::at_block_ends(const Term& term) {
  set_rate(true);
  if (ends_anywhere()) {
    const std::int64_t first = lowering_.timetable[lowering_.timetable[input_.stream()].operands.back().stream].first;
    return {builder_.mask(term.slots, *lowering_.gates[input_.stream()]), std::max(term.first, first), true};
  }
  const auto [records, blocks] = input_.ratio();
  return {builder_.sample(term.slots, {{records, blocks}, records - 1, records - 1}),
          saturated(floor_quotient(Wide{term.first} * blocks, records)), true};
}

/// Lowers the aggregate `call` over blocks of unlike length. With no call, it takes the last row of each block. The
/// caller gives the shape, the width and the first index of the outcome in `result`.
///
/// If the arguments are NULL wherever the input has no record, an aggregate that skips NULLs need not be shown those
/// rows at all. Then wide arguments need not be computed there, and one that holds its block holds only the records
/// that exist. Any other may count the NULLs, or depend on where its values lie, as a spectrum does.
Expressions::Term Expressions::gather(NodeId call, std::span<const Slots> arguments, Term result, bool may_skip_gaps) {
  set_rate(false);
  plan::Plan& columns = builder_.plan;
  const Slots always = builder_.constant(1, {Type::integer});
  std::vector<Slots> operands{always, ends_anywhere() ? *lowering_.gates[input_.stream()] : always};
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  if (has_clause(Key::runs)) {
    const StreamId condition = lowering_.timetable[input_.stream()].operands[1].stream;
    operands[0] = lowering_.records[condition].from(0);
    result.first = std::max(result.first, lowering_.timetable[condition].first);
  }

  const NodeId operation = builder_.operation(Kind::gather, operands);
  columns.set(operation, Key::origin, result.first);
  columns.set(operation, Key::interval, builder_.interval);
  columns.set(operation, Key::width, host::block_width(plan_, input_.blocks(), input_.interval()));
  if (has_clause(Key::partial)) columns.set(operation, Key::stream, lowering_.name_of(input_.rows()));
  if (!ends_anywhere()) {
    columns.set(operation, Key::step, input_.ratio().operand);
    columns.set(operation, Key::divisor, input_.ratio().result);
  }
  if (call != NodeId::none) {
    for (const Key key : {Key::name, Key::aggregate, Key::length})
      if (plan_.has(call, key)) columns.set(operation, key, plan_.get(call, key));
    if (plan_.has(call, Key::result)) columns.set(operation, Key::count, results_of(call));
    for (const NodeId setting : plan_.operands(call).subspan(arguments.size()))
      columns.append(operation, plan::import_tree(columns, plan_, setting, true));
  }

  bool holds_block = false;
  if (columns.has(operation, Key::name)) {
    std::vector<Shape> shapes;
    for (const Slots& operand : operands) shapes.push_back(operand.shape);
    const auto prepared = lowering_.calls.resolve(columns, operation, shapes).prepared;
    may_skip_gaps &= prepared->skips_nulls();
    holds_block = !prepared->ends_early();
  }
  if (may_skip_gaps && (result.slots.count > 1 || holds_block)) {
    const Slots member = has_clause(Key::runs) ? builder_.mask(operands[0], *input_.gate()) : *input_.gate();
    columns.replace(columns.operands(operation)[0], builder_.operand(member));
  } else if (holds_block && has_clause(Key::whole)) {
    // Where the input ends tells beforehand whether the block will fit.
    columns.set(operation, Key::stream, lowering_.name_of(input_.rows()));
  }
  result.slots = call != NodeId::none ? result_of(call, operation, result.slots.shape, result.slots.count)
                                      : builder_.column(operation, result.slots.shape, result.slots.count);
  return at_block_ends(result);
}

} // namespace rql::engine
