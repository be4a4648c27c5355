#include "core/plan/layouts.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "core/plan/streams.hpp"

namespace rql::plan {
namespace {

void require_slot(std::int64_t slot, std::int64_t width) {
  if (slot < 0 || slot >= width)
    throw std::invalid_argument(fmt::format("slot {} is outside a record of {}", slot, width));
}

} // namespace

std::int64_t Layouts::width(NodeId record) {
  if (record == NodeId::none) throw std::invalid_argument("a reference names no stream");
  if (is_stream(plan_.kind(record))) return layout(record).width;
  if (plan_.kind(record) == Kind::read) return layout(input(record, 0)).width;
  const Operator from(plan_, record);
  return from.width(widths(from));
}

value::Typing Layouts::slot_shape(NodeId record, std::int64_t slot) {
  const auto shape_in = [this](NodeId stream, std::int64_t at) { return shape(plan_, field_at(stream, at)); };
  require_slot(slot, width(record));
  if (is_stream(plan_.kind(record))) return {shape_in(record, slot)};

  const NodeId first = input(record, 0);
  switch (Operator(plan_, record).arrangement()) {
  case Arrangement::kept: return {shape_in(first, slot)};
  case Arrangement::joined:
    return {slot < width(first) ? shape_in(first, slot) : shape_in(input(record, 1), slot - width(first))};
  case Arrangement::alternated: {
    // Unequal widths are refused by a later pass.
    const NodeId second = input(record, 1);
    return {value::higher(shape_in(first, slot), slot < width(second) ? shape_in(second, slot) : Shape{})};
  }
  case Arrangement::slid: return {layout(first).highest};
  case Arrangement::folded:
    return value::aggregate_shape(static_cast<Aggregate>(plan_.integer(record, Key::aggregate)), layout(first).highest);
  case Arrangement::mapped:
  case Arrangement::combined:
    if (!holds_text(first)) return {{Type::float64}};
    return {.refusal = fmt::format("'{}' takes numbers, but '{}' has a STRING field", abridged(name(plan_, record)),
                                   abridged(name(plan_, first)))};
  }
  __builtin_unreachable();
}

bool Layouts::are_alike(NodeId record, std::int64_t first, std::int64_t count) {
  // Those of the slots from `start` on that a stream has.
  const auto are_alike_in = [&](NodeId stream, std::int64_t start) {
    const std::int64_t lowest = std::max<std::int64_t>(start, 0);
    const std::int64_t highest = std::min(start + count, width(stream)) - 1;
    if (lowest >= highest) return true;
    const std::size_t begin = plan_.position(field_at(stream, lowest));
    const auto held = fields(plan_, stream).subspan(begin, plan_.position(field_at(stream, highest)) + 1 - begin);
    return std::ranges::all_of(held, [&](NodeId field) { return shape(plan_, field) == shape(plan_, held.front()); });
  };
  if (slot_shape(record, first).shape != slot_shape(record, first + count - 1).shape) return false;
  if (is_stream(plan_.kind(record))) return are_alike_in(record, first);

  const NodeId left = input(record, 0);
  switch (Operator(plan_, record).arrangement()) {
  case Arrangement::kept: return are_alike_in(left, first);
  case Arrangement::joined: return are_alike_in(left, first) && are_alike_in(input(record, 1), first - width(left));
  case Arrangement::alternated: return are_alike_in(left, first) && are_alike_in(input(record, 1), first);
  case Arrangement::slid:
  case Arrangement::folded:
  case Arrangement::mapped:
  case Arrangement::combined: return true;
  }
  __builtin_unreachable();
}

NodeId Layouts::field_at(NodeId stream, std::int64_t slot) {
  const Layout& found = layout(stream);
  require_slot(slot, found.width);
  const std::vector<std::int64_t>& starts = found.starts;
  return fields(plan_, stream)[starts.empty() ? slot : std::ranges::upper_bound(starts, slot) - starts.begin() - 1];
}

NodeId Layouts::input(NodeId from, std::size_t side) const {
  const std::span<const NodeId> reads = plan_.kind(from) == Kind::read ? std::span(&from, 1) : plan_.operands(from);
  if (side >= reads.size() || plan_.kind(reads[side]) != Kind::read)
    throw std::invalid_argument("only a stream or a split FROM has a record");
  const NodeId stream = plan_.referent(reads[side]);
  if (stream == NodeId::none)
    throw std::invalid_argument(fmt::format("no stream is named '{}'", abridged(plan_.text(reads[side], Key::stream))));
  return stream;
}

Operands Layouts::operands(NodeId from) {
  const Operator operation(plan_, from);
  Operands known = widths(operation);
  for (std::size_t side = 0; side < operation.arity(); ++side)
    known.intervals[side] = plan_.fraction(input(from, side), Key::interval);
  return known;
}

Operands Layouts::widths(const Operator& from) {
  Operands known;
  for (std::size_t side = 0; side < from.arity(); ++side) known.widths[side] = layout(input(from.node(), side)).width;
  return known;
}

const Layouts::Layout& Layouts::layout(NodeId stream) {
  if (plan_.owner(stream) != stream || !is_stream(plan_.kind(stream)) || plan_.operands(stream).empty())
    throw std::invalid_argument("only a stream that is in the plan has a record");
  const std::size_t position = plan_.rough_position(stream);
  if (position >= cache_.size()) cache_.resize(position + 1);
  Layout& cached = cache_[position];
  if (cached.revision == plan_.revision(stream)) return cached;

  cached = {plan_.revision(stream), 0, {}, {}};
  const std::span<const NodeId> all = fields(plan_, stream);
  const auto count_of = [this](NodeId field) { return static_cast<std::int32_t>(plan_.integer(field, Key::count, 1)); };
  for (const NodeId field : all) {
    cached.highest = value::higher(cached.highest, shape(plan_, field));
    cached.width += count_of(field);
  }
  if (cached.width == std::ssize(all)) return cached;
  for (std::int64_t start = 0; const NodeId field : all) {
    cached.starts.push_back(start);
    start += count_of(field);
  }
  return cached;
}

} // namespace rql::plan
