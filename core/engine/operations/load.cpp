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

/// Copies the slot from those of the records, up to the index `end`, that it lacks.
void take(Loading& loading, const value::Records& records, std::int64_t end) {
  Block& block = loading.block;
  const recipe::Load& place = loading.place;
  const Range range{loading.next, std::min(end, block.range.end)};
  if (range.empty()) return;
  loading.next = range.end;
  const std::int64_t skipped = range.first - records.first;
  const std::int64_t row = range.first - block.range.first;
  const std::byte* slot = records.bytes + skipped * place.record_bytes + place.byte;

  if (loading.shape.type == Type::string) {
    for (std::string& text : std::span(block.out.values<std::string>() + row, range.size())) {
      const auto* const padded = reinterpret_cast<const char*>(slot);
      text.assign(padded, strnlen(padded, loading.shape.length));
      slot += place.record_bytes;
    }
  } else {
    if (loading.shape.type == Type::rational)
      block.kernels().gather(sizeof(std::int32_t), slot + offsetof(Rational, denominator), place.record_bytes,
                             block.out.denominators() + row, range.size());
    const std::size_t lane = lane_bytes(loading.shape.type);
    block.kernels().gather(lane, slot, place.record_bytes, block.out.values<std::byte>() + row * lane, range.size());
  }
  if (records.valid == nullptr) return;
  if (loading.mask == nullptr) loading.mask = block.inherited_mask();
  block.kernels().gather(1, records.valid + skipped * place.slots + place.slot, place.slots, loading.mask + row,
                         range.size());
}

} // namespace

void load(RecordSupplier& input, std::span<Loading> loadings) {
  const recipe::Load& place = loadings.front().place;
  const std::int64_t tile = std::max(least_tile_records, tile_bytes / place.record_bytes);
  for (Range stretch; !(stretch = next_stretch(loadings)).empty();) {
    const value::Records records = input.read(place.source, stretch);
    if (records.first != stretch.first || records.count == 0)
      throw std::logic_error("the engine's input did not give the records that were asked for");
    const std::int64_t end = records.first + static_cast<std::int64_t>(records.count);
    for (std::int64_t done = records.first; done < end; done += tile)
      for (Loading& loading : loadings) take(loading, records, std::min(end, done + tile));
  }
}

OperationPointer make_operation(const recipe::Load& /*recipe*/, const Column& /*column*/) { return nullptr; }

} // namespace rql::engine
