#include "core/engine/operations/load.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

namespace rql::engine {
namespace {

/// So much of the records fits the nearest cache, beside the values that are taken from them.
constexpr std::int64_t tile_bytes = 16 << 10;
constexpr std::int64_t least_tile_records = 64;

/// The earliest range of records that some slot still lacks.
Range next_lacking(std::span<const Loading> loadings) {
  Range lacking{endless, endless};
  for (const Loading& each : loadings)
    if (each.next < each.batch.range.end && each.next < lacking.first) lacking = {each.next, each.batch.range.end};
  for (const Loading& each : loadings)
    if (each.next < each.batch.range.end && each.next <= lacking.end)
      lacking.end = std::max(lacking.end, each.batch.range.end);
  return lacking;
}

/// Copies values of `lane` bytes from a matrix into rows that have `width` of them.
void gather(const Kernels& kernels, std::int64_t lane, value::Strided<const std::byte> from, void* to,
            std::int64_t width, std::int64_t rows, std::int64_t slots) {
  // The kernels know only strides that go forward.
  if (width == 1 && from.record_stride > 0)
    kernels.gather(lane, from.data, from.record_stride, to, rows);
  else
    value::copy_strided(from, {static_cast<std::byte*>(to), width * lane, lane}, lane, rows, slots);
}

/// Copies the values and marks of some slots into their batch, from this row on.
void copy_slots(Loading& loading, const value::Matrix& matrix, std::int64_t row, std::int64_t rows) {
  Batch& batch = loading.batch;
  const auto width = static_cast<std::int64_t>(batch.out.width());
  const std::int64_t start = row * width + matrix.first_slot - loading.place.slot;
  const auto copy = [&](std::int64_t lane, value::Strided<const std::byte> from, void* to) {
    gather(batch.kernels(), lane, from, static_cast<std::byte*>(to) + start * lane, width, rows, matrix.slots);
  };
  const auto each_value = [&](auto visit) {
    for (std::int64_t record = 0; record < rows; ++record)
      for (std::int64_t slot = 0; slot < matrix.slots; ++slot) visit(record, slot, start + record * width + slot);
  };

  const auto& [values, record_stride, slot_stride] = matrix.values;
  if (loading.shape.type == Type::string) {
    each_value([&](std::int64_t record, std::int64_t slot, std::int64_t at) {
      const auto* const padded = reinterpret_cast<const char*>(matrix.values.at(record, slot));
      batch.out.values<std::string>()[at].assign(padded, strnlen(padded, loading.shape.length));
    });
  } else {
    if (loading.shape.type == Type::rational)
      copy(sizeof(std::int32_t), {values + offsetof(Rational, denominator), record_stride, slot_stride},
           batch.out.denominators());
    copy(static_cast<std::int64_t>(lane_bytes(loading.shape.type)), matrix.values, batch.out.values());
  }
  if (matrix.marks.data == nullptr) return;
  if (loading.mask == nullptr) loading.mask = batch.inherited_mask();
  std::uint8_t* const mask = loading.mask;
  copy(1, {reinterpret_cast<const std::byte*>(matrix.marks.data), matrix.marks.record_stride, matrix.marks.slot_stride},
       mask);
  if (!matrix.marks_nulls) return;
  if (matrix.slots == width)
    batch.kernels().invert(mask + start, rows * width);
  else
    each_value([&](std::int64_t, std::int64_t, std::int64_t at) { mask[at] = mask[at] == 0 ? 1 : 0; });
}

/// Whether the matrix holds a batch's rows just as its buffer would.
bool lies_as_in_buffer(const value::Matrix& matrix, const Loading& loading) {
  const std::int64_t lane = loading.shape.bytes();
  return loading.shape.type != Type::string && loading.shape.type != Type::rational && matrix.marks.data == nullptr &&
         std::cmp_equal(matrix.slots, loading.batch.out.width()) && matrix.values.is_one_piece(matrix.slots, lane) &&
         reinterpret_cast<std::uintptr_t>(matrix.values.data) % lane == 0;
}

/// Copies the slots from those of the records that they lack. It stops at the index `tile_end`, unless they are an
/// array of their own, which shares no cache line with the others and is best read in one sweep.
void take(Loading& loading, const value::Columns& records, std::int64_t tile_end) {
  const recipe::Load& place = loading.place;
  Range range{loading.next,
              std::min(records.first + static_cast<std::int64_t>(records.count), loading.batch.range.end)};
  if (range.empty() || range.first >= tile_end) return;
  const auto width = static_cast<std::int64_t>(loading.batch.out.width());
  const value::SlotGroup group{loading.shape, place.slot, width, place.byte, place.slots, place.record_bytes};
  records.part(range.first, range.size()).for_each_matrix(group, [&](const value::Matrix& matrix) {
    if (records.is_lasting && range == loading.batch.range && lies_as_in_buffer(matrix, loading) &&
        loading.batch.out.borrow(matrix.values.data))
      return;
    loading.batch.out.stop_borrowing();
    if (matrix.first_slot == place.slot && matrix.values.record_stride != loading.shape.bytes() * width)
      range.end = std::min(range.end, tile_end);
    copy_slots(loading, matrix, range.first - loading.batch.range.first, range.size());
  });
  loading.next = range.end;
}

} // namespace

void load(RecordSupplier& input, std::span<Loading> loadings) {
  const recipe::Load& place = loadings.front().place;
  const std::int64_t tile = std::max(least_tile_records, tile_bytes / place.record_bytes);
  for (Range lacking; !(lacking = next_lacking(loadings)).empty();) {
    const value::Columns records = input.read(place.source, lacking);
    if (records.first != lacking.first || records.count == 0)
      throw std::logic_error("the engine's input did not give the records that were asked for");
    const std::int64_t end = records.first + static_cast<std::int64_t>(records.count);
    for (std::int64_t done = records.first; done < end; done += tile)
      for (Loading& loading : loadings) take(loading, records, done + tile);
  }
}

OperationPointer make_operation(const recipe::Load& /*recipe*/, const Column& /*column*/) { return nullptr; }

} // namespace rql::engine
