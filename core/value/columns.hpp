// Records seen where they lie: in packed rows, in a caller's arrays or in the engine's own buffers. Sources hand them
// to the engine in this form, and the engine hands them on, so that nothing is rearranged only to cross an interface.
#pragma once

#include <span>

#include "core/value/records.hpp"
#include "core/value/strided.hpp"

namespace rql::value {

/// Neighbouring slots of one shape, and their place in a packed record.
struct SlotGroup {
  Shape shape;
  std::int64_t first_slot, slots;
  std::int64_t byte;
  /// Of the whole record.
  std::int64_t record_slots, record_bytes;
};

/// The fewest groups that make up a record.
std::vector<SlotGroup> slot_groups(const Schema& schema);

/// The values of neighbouring slots of one shape, each in its stored form. It is one entry however many slots it has.
struct Matrix {
  std::int64_t first_slot = 0;
  std::int64_t slots = 1;
  Strided<const std::byte> values = {};
  /// A byte for each value. There need be none if no value is NULL.
  Strided<const std::uint8_t> marks = {};
  /// If so, any mark but 0 means NULL, as in NumPy, and any bytes may lie under it. If not, marks are as in Records.
  bool marks_nulls = false;

  bool is_null(std::int64_t record, std::int64_t slot) const { return (*marks.at(record, slot) != 0) == marks_nulls; }
  bool has_null(std::int64_t records) const;
};

/// A view of consecutive records of one stream.
class Columns {
public:
  /// Packed rows are one case.
  Columns(const Records& rows) : first(rows.first), count(rows.count), bytes_(rows.bytes), valid_(rows.valid) {}
  /// The matrices hold every slot, in order, and must outlive the view. Its records begin at their row `skip`.
  Columns(std::int64_t first_index, std::size_t records, std::span<const Matrix> matrices, std::int64_t skip = 0)
      : first(first_index), count(records), matrices_(matrices), skip_(skip) {}

  /// The index of the first record.
  std::int64_t first;
  std::size_t count;
  /// Whether the values stay where they are until the run ends, with at least 64 more bytes that may be read after
  /// them.
  bool is_lasting = false;

  /// Some of its records, from an index on.
  Columns part(std::int64_t index, std::size_t records) const {
    Columns some = *this;
    some.first = index;
    some.count = records;
    some.skip_ += index - first;
    return some;
  }

  /// Calls `visit` with each Matrix that holds some of the group, in order, cut down to those slots and these records.
  template <class Visit>
  void for_each_matrix(const SlotGroup& group, Visit visit) const {
    if (matrices_.empty()) {
      const Strided<const std::byte> values{bytes_ + group.byte, group.record_bytes, group.shape.bytes()};
      const Strided<const std::uint8_t> valid{valid_, group.record_slots, 1};
      visit(Matrix{group.first_slot, group.slots, values.from(skip_, 0), valid.from(skip_, group.first_slot)});
      return;
    }
    const std::int64_t end = group.first_slot + group.slots;
    auto whole = std::ranges::upper_bound(matrices_, group.first_slot, {}, &Matrix::first_slot) - 1;
    for (std::int64_t slot = group.first_slot; slot < end; slot = whole->first_slot + whole->slots, ++whole) {
      const std::int64_t passed = slot - whole->first_slot;
      visit(Matrix{slot, std::min(whole->slots - passed, end - slot), whole->values.from(skip_, passed),
                   whole->marks.from(skip_, passed), whole->marks_nulls});
    }
  }

private:
  const std::byte* bytes_ = nullptr;
  const std::uint8_t* valid_ = nullptr;
  std::span<const Matrix> matrices_;
  std::int64_t skip_ = 0;
};

/// Takes a stream's records straight from the engine's buffers, while they are in the cache. Any threads call it, at
/// once and in any order, and may put the same records twice. Either member may throw to end the run.
class ColumnReceiver {
public:
  /// Says at which index the stream ends, ahead of the records, once that is known. It may be said many times.
  virtual void expect_end(std::int64_t index) = 0;
  /// A NULL is zero under its mark, as in Records. The view lasts only for the call.
  virtual void put(const Columns& columns) = 0;

protected:
  ~ColumnReceiver() = default;
};

} // namespace rql::value
