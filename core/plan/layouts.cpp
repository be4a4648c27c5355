#include "core/plan/layouts.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "core/plan/streams.hpp"

namespace rql::plan {

std::int64_t Layouts::width(NodeId record) {
  if (record == NodeId::none) throw std::invalid_argument("a reference names no stream");
  if (is_stream(plan_.kind(record))) return layout(record).width;
  switch (plan_.kind(record)) {
  case Kind::join: return width(stream_read_by(record, 0)) + width(stream_read_by(record, 1));
  case Kind::slide:
    return std::abs(static_cast<std::int64_t>(static_cast<std::int32_t>(plan_.integer(record, Key::length))));
  case Kind::reduce: return 1;
  default: return width(stream_read_by(record, 0));
  }
}

value::Typing Layouts::slot_shape(NodeId record, std::int64_t slot) {
  if (const std::int64_t slots = width(record); slot < 0 || slot >= slots)
    throw std::invalid_argument(fmt::format("slot {} is outside a record of {}", slot, slots));
  if (is_stream(plan_.kind(record))) return {output_shape(record, slot)};

  const NodeId first = stream_read_by(record, 0);
  switch (plan_.kind(record)) {
  case Kind::join:
    return {slot < width(first) ? output_shape(first, slot)
                                : output_shape(stream_read_by(record, 1), slot - width(first))};
  case Kind::interleave: {
    // Unequal widths are refused by a later pass.
    const NodeId second = stream_read_by(record, 1);
    return {value::higher(output_shape(first, slot), slot < width(second) ? output_shape(second, slot) : Shape{})};
  }
  case Kind::slide: return {layout(first).highest};
  case Kind::reduce:
    return value::aggregate_shape(static_cast<Aggregate>(plan_.integer(record, Key::aggregate)), layout(first).highest);
  default: return {output_shape(first, slot)};
  }
}

NodeId Layouts::stream_read_by(NodeId from, std::size_t operand) const {
  const std::span<const NodeId> reads = plan_.kind(from) == Kind::read ? std::span(&from, 1) : plan_.operands(from);
  if (operand >= reads.size() || plan_.kind(reads[operand]) != Kind::read)
    throw std::invalid_argument("only a stream or a split FROM has a record");
  const NodeId stream = plan_.referent(reads[operand]);
  if (stream == NodeId::none)
    throw std::invalid_argument(
        fmt::format("no stream is named '{}'", abridged(plan_.text(reads[operand], Key::stream))));
  return stream;
}

const Layouts::Layout& Layouts::layout(NodeId stream) {
  if (plan_.owner(stream) != stream || plan_.operands(stream).empty())
    throw std::invalid_argument("only a stream that is in the plan has a record");
  const std::size_t position = plan_.rough_position(stream);
  if (position >= cache_.size()) cache_.resize(position + 1);
  Layout& cached = cache_[position];
  if (cached.revision == plan_.revision(stream)) return cached;

  cached = {plan_.revision(stream), 0, {}, {}};
  for (const NodeId field : fields(plan_, stream)) {
    cached.highest = value::higher(cached.highest, shape(plan_, field));
    if (plan_.kind(stream) == Kind::source) cached.starts.push_back(cached.width);
    cached.width +=
        plan_.kind(stream) == Kind::source ? static_cast<std::int32_t>(plan_.integer(field, Key::count, 1)) : 1;
  }
  return cached;
}

Shape Layouts::output_shape(NodeId stream, std::int64_t slot) {
  const std::vector<std::int64_t>& starts = layout(stream).starts;
  const std::int64_t field = starts.empty() ? slot : std::ranges::upper_bound(starts, slot) - starts.begin() - 1;
  return shape(plan_, fields(plan_, stream)[field]);
}

} // namespace rql::plan
