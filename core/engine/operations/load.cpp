#include "core/engine/operations/load.hpp"

#include <cstring>
#include <stdexcept>

namespace rql::engine {
namespace {

/// So much of the records fits the nearest cache, beside the values that are taken from them.
constexpr std::int64_t tile_bytes = 16 << 10;
constexpr std::int64_t least_tile_records = 64;

/// The earliest stretch of records that some slot still lacks.
Range next_stretch(std::span<const Loading> loadings) {
  Range stretch{endless, endless};
  for (const Loading& each : loadings)
    if (each.next < each.block.range.end && each.next < stretch.first) stretch = {each.next, each.block.range.end};
  for (const Loading& each : loadings)
    if (each.next < each.block.range.end && each.next <= stretch.end)
      stretch.end = std::max(stretch.end, each.block.range.end);
  return stretch;
}

/// The kernels know only strides that go forward.
void gather(const Kernels& kernels, std::size_t lane, const void* from, std::ptrdiff_t stride, void* to,
            std::size_t count) {
  if (stride > 0)
    kernels.gather(lane, from, stride, to, count);
  else
    value::copy_strided(static_cast<const std::byte*>(from), stride, static_cast<std::byte*>(to),
                        static_cast<std::ptrdiff_t>(lane), lane, count);
}

/// Copies a slot's values and marks into its block, from this row on.
void copy_slot(Loading& loading, const value::Matrix& slot, std::int64_t row, std::size_t count) {
  Block& block = loading.block;
  const Kernels& kernels = block.kernels();
  const std::byte* const values = slot.values.data;
  const std::ptrdiff_t stride = slot.values.record_stride;
  if (loading.shape.type == Type::string) {
    for (std::int64_t record = 0; std::string & text : std::span(block.out.values<std::string>() + row, count)) {
      const auto* const padded = reinterpret_cast<const char*>(slot.values.at(record++, 0));
      text.assign(padded, strnlen(padded, loading.shape.length));
    }
  } else {
    if (loading.shape.type == Type::rational)
      gather(kernels, sizeof(std::int32_t), values + offsetof(Rational, denominator), stride,
             block.out.denominators() + row, count);
    const std::size_t lane = lane_bytes(loading.shape.type);
    gather(kernels, lane, values, stride, block.out.values<std::byte>() + row * lane, count);
  }
  if (slot.marks.data == nullptr) return;
  if (loading.mask == nullptr) loading.mask = block.inherited_mask();
  gather(kernels, 1, slot.marks.data, slot.marks.record_stride, loading.mask + row, count);
  if (slot.marks_nulls)
    for (std::uint8_t& mark : std::span(loading.mask + row, count)) mark = mark == 0 ? 1 : 0;
}

/// Copies the slot from those of the records that it lacks. It stops at the index `tile_end`, unless the slot is an
/// array of its own, which shares no cache line with the others and is best read in one sweep.
void take(Loading& loading, const value::Columns& records, std::int64_t tile_end) {
  const recipe::Load& place = loading.place;
  Range range{loading.next,
              std::min(records.first + static_cast<std::int64_t>(records.count), loading.block.range.end)};
  if (range.empty() || range.first >= tile_end) return;
  const value::SlotGroup group{loading.shape, place.slot, 1, place.byte, place.slots, place.record_bytes};
  records.part(range.first, range.size()).for_each_matrix(group, [&](const value::Matrix& slot) {
    if (slot.values.record_stride != loading.shape.bytes()) range.end = std::min(range.end, tile_end);
    copy_slot(loading, slot, range.first - loading.block.range.first, range.size());
  });
  loading.next = range.end;
}

} // namespace

void load(RecordSupplier& input, std::span<Loading> loadings) {
  const recipe::Load& place = loadings.front().place;
  const std::int64_t tile = std::max(least_tile_records, tile_bytes / place.record_bytes);
  for (Range stretch; !(stretch = next_stretch(loadings)).empty();) {
    const value::Columns records = input.read(place.source, stretch);
    if (records.first != stretch.first || records.count == 0)
      throw std::logic_error("the engine's input did not give the records that were asked for");
    const std::int64_t end = records.first + static_cast<std::int64_t>(records.count);
    for (std::int64_t done = records.first; done < end; done += tile)
      for (Loading& loading : loadings) take(loading, records, done + tile);
  }
}

OperationPointer make_operation(const recipe::Load& /*recipe*/, const Column& /*column*/) { return nullptr; }

} // namespace rql::engine
