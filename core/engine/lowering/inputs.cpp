#include "core/engine/lowering/inputs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/copy.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {

using plan::Arrangement;
using plan::NodeId;

std::string_view Lowering::name_of(StreamId stream) const {
  return plan::name(streams, streams.operands(streams.root())[stream]);
}

Slots Record::from(std::int64_t slot) const {
  const auto part = static_cast<std::size_t>(std::ranges::upper_bound(ends_, slot) - ends_.begin());
  const std::int64_t count = ends_.at(part) - slot;
  return parts_[part].part(parts_[part].count - count, count);
}

Input::Input(Lowering& lowering, StreamId stream, bool for_rules)
    : lowering_(lowering), stream_(stream),
      from_(plan::from(lowering.streams, lowering.streams.operands(lowering.streams.root())[stream])),
      // A plain read and an EVERY evaluate the list at the indices of their operand, which may begin before the stream.
      is_direct_(for_rules || lowering.streams.kind(from_) == Kind::read ||
                 lowering.streams.kind(from_) == Kind::every),
      rows_(is_direct_ && !for_rules ? operand(0).stream : stream) {}

bool Input::hides_gaps() const {
  if (blocks() == NodeId::none) return gate() && lowering_.gates[stream_];
  return gate() && plan::has_where(lowering_.streams, lowering_.streams.owner(from_));
}

Shape Input::shape(std::int64_t slot) const {
  return is_direct_ ? lowering_.records[rows_].from(slot).shape : lowering_.layouts.slot_shape(from_, slot).shape;
}

std::int64_t Input::extent(std::int64_t slot) const {
  if (is_direct_) return lowering_.records[rows_].from(slot).count;
  switch (plan::Operator(lowering_.streams, from_).arrangement()) {
  case Arrangement::kept:
  case Arrangement::mapped: return record(0).from(slot).count;
  case Arrangement::joined:
    return slot < record(0).width() ? record(0).from(slot).count : record(1).from(slot - record(0).width()).count;
  case Arrangement::alternated: return std::min(record(0).from(slot).count, record(1).from(slot).count);
  case Arrangement::combined: return lowering_.streams.integer(from_, Key::count) - slot;
  default: return 1;
  }
}

Slots Input::slots(std::int64_t first, std::int64_t count) {
  if (const auto known = lowered_.find({first, count}); known != lowered_.end()) return known->second;
  std::vector<Slots> parts;
  for (std::int64_t slot = first; slot < first + count; slot += parts.back().count)
    parts.push_back(lower(slot, std::min(extent(slot), first + count - slot)));
  return lowered_[{first, count}] = lowering_.builder.stack(parts);
}

Slots Input::lower(std::int64_t slot, std::int64_t count) {
  const plan::Plan& streams = lowering_.streams;
  Builder& builder = lowering_.builder;
  if (is_direct_) return lowering_.records[rows_].from(slot).part(0, count);

  builder.location = streams.location(from_);
  const auto of = [&](std::size_t side, std::int64_t first) { return record(side).from(first).part(0, count); };
  switch (plan::Operator(streams, from_).arrangement()) {
  case Arrangement::kept:
    return streams.kind(from_) == Kind::where ? builder.mask(of(0, slot), *gate())
                                              : builder.sample(of(0, slot), operand(0).reach);
  case Arrangement::joined: {
    const std::size_t side = slot < record(0).width() ? 0 : 1;
    return builder.sample(of(side, side == 0 ? slot : slot - record(0).width()), operand(side).reach);
  }
  case Arrangement::alternated: {
    const auto stored = [&](std::size_t side) {
      builder.interval = lowering_.timetable[operand(side).stream].interval;
      return builder.stored(of(side, slot), shape(slot));
    };
    const Slots sides[] = {stored(0), stored(1)};
    builder.interval = interval();
    const NodeId alternate = builder.operation(Kind::alternate, sides);
    builder.plan.set(alternate, Key::step, operand(0).reach.ratio.operand);
    builder.plan.set(alternate, Key::divisor, operand(0).reach.ratio.result);
    return builder.column(alternate, shape(slot), count);
  }
  case Arrangement::slid: return slid(slot);
  case Arrangement::folded: {
    const NodeId fold = builder.operation(Kind::fold, record(0).parts());
    builder.plan.set(fold, Key::aggregate, streams.integer(from_, Key::aggregate));
    return builder.column(fold, shape(slot), 1);
  }
  case Arrangement::mapped: return operate(std::array{of(0, slot)});
  case Arrangement::combined:
    if (!whole_) whole_ = operate(record(0).parts());
    return whole_->part(slot, count);
  }
  __builtin_unreachable();
}

/// Record n shows the positions round n * step among the slots of the operand's records, laid end to end.
Slots Input::slid(std::int64_t slot) {
  Builder& builder = lowering_.builder;
  const std::int64_t step = lowering_.streams.integer(from_, Key::step);
  const std::int64_t length = lowering_.streams.integer(from_, Key::length);
  const std::int64_t position = length > 0 ? -slot : length + 1 + slot;
  const std::int64_t width = record(0).width();

  builder.interval = lowering_.timetable[operand(0).stream].interval;
  if (step % width == 0) {
    const std::int64_t row = saturated(floor_quotient(position, width));
    const Slots source = builder.stored(record(0).from(position - row * width).part(0, 1), shape(slot));
    builder.interval = interval();
    return builder.sample(source, {.ratio = {step / width}, .offset = row});
  }
  if (!whole_) {
    std::vector<Slots> parts;
    for (const Slots& part : record(0).parts()) parts.push_back(builder.stored(part, shape(slot)));
    whole_ = builder.column(builder.operation(Kind::flatten, parts), shape(slot), 1);
  }
  builder.interval = interval();
  return builder.sample(*whole_, {.ratio = {step}, .offset = position});
}

Slots Input::operate(std::span<const Slots> operands) {
  const plan::Plan& streams = lowering_.streams;
  plan::Plan& columns = lowering_.builder.plan;
  const Timetable::Stream& source = lowering_.timetable[operand(0).stream];
  const std::int64_t results = streams.integer(from_, Key::count);

  const NodeId call = lowering_.builder.operation(Kind::operate, operands);
  for (const NodeId setting : plan::Operator(streams, from_).settings())
    columns.append(call, plan::import_tree(columns, streams, setting, true));
  columns.set(call, Key::name, plan::name(streams, from_));
  columns.set(call, Key::interval, source.interval);
  columns.set(call, Key::origin, source.first);
  columns.set(call, Key::width, record(0).width());
  if (results != 0) columns.set(call, Key::count, results);
  if (const std::optional<SlotAxis> axis = plan::operand_axis(streams, from_, record(0).width()))
    columns.set(call, Key::along, std::string_view(text_of_axis(*axis)));

  // The plan's timing rests on what the operator declared when it was compiled, perhaps by another build of it.
  const host::PreparedCall::Operation& declared = lowering_.calls.resolve(columns, call, {}).prepared->operation();
  if (declared.edges != RQL_EDGES_NONE) columns.set(call, Key::stream, lowering_.name_of(operand(0).stream));
  if (declared.interval != streams.fraction(from_, Key::interval) || declared.slots != results ||
      declared.oldest != streams.integer(from_, Key::oldest) || declared.newest != streams.integer(from_, Key::newest))
    throw Error(
        Fault::plan,
        fmt::format("'{}' is no longer the operator that this plan was compiled with", plan::name(streams, from_)),
        streams.source().place(streams.location(from_)));
  return lowering_.builder.column(call, {Type::float64}, results != 0 ? results : operands[0].count);
}

} // namespace rql::engine
