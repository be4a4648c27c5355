#include "apps/librql/table.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include <unistd.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::api {
namespace {

std::int64_t memory_bytes() {
  static const std::int64_t bytes = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  return bytes;
}

} // namespace

/// Records by slots of equal elements, in one buffer.
class Grid {
public:
  /// If `by_slot`, all of one slot comes before the next slot; otherwise all of one record before the next record.
  Grid(std::int64_t element_bytes, std::int64_t slots, bool by_slot)
      : element_bytes_(element_bytes), lines_(by_slot ? slots : 1), step_(element_bytes * slots / lines_) {}

  template <class Byte>
  value::Strided<Byte> view() const {
    return {reinterpret_cast<Byte*>(memory_.data()), step_, lines_ > 1 ? capacity_ * step_ : element_bytes_};
  }

  /// Copies records by slots to this record and slot on.
  void put(value::Strided<const std::byte> from, std::int64_t records, std::int64_t slots, std::int64_t record,
           std::int64_t slot) const {
    const auto to = view<std::byte>().from(record, slot);
    if (from.is_one_piece(slots, element_bytes_) && to.is_one_piece(slots, element_bytes_))
      memory_.write(to.data, from.data, records * slots * element_bytes_);
    else
      value::copy_strided(from, to, element_bytes_, records, slots);
  }

  /// Keeps what it holds. New room is left as it comes, unless it is to be `zeroed`.
  void grow(std::int64_t records, bool zeroed) {
    const std::int64_t before = capacity_ * step_;
    const std::int64_t after = records * step_;
    if (records <= capacity_) return;
    memory_.resize(lines_ * after);
    for (std::int64_t line = lines_; line-- > 0;) {
      if (line > 0) std::memmove(memory_.data() + line * after, memory_.data() + line * before, before);
      if (zeroed) std::memset(memory_.data() + line * after + before, 0, after - before);
    }
    capacity_ = records;
  }

  /// Room between the slots stays, because closing it up would copy them all, and its pages were never touched.
  void cut_to(std::int64_t records) {
    if (records < capacity_ || memory_.data() == nullptr) memory_.resize(((lines_ - 1) * capacity_ + records) * step_);
  }

private:
  std::int64_t element_bytes_;
  std::int64_t lines_;
  /// The bytes that a record takes in each line.
  std::int64_t step_;
  std::int64_t capacity_ = 0;
  ResultMemory memory_;
};

namespace {

void mark_nulls(const value::Matrix& matrix, std::int64_t records, value::Strided<std::uint8_t> nulls) {
  if (!matrix.marks_nulls && matrix.marks.is_one_piece(matrix.slots, 1) && nulls.is_one_piece(matrix.slots, 1)) {
    // The marks are 0 or 1, so eight can be turned over at once.
    std::int64_t at = 0;
    for (std::uint64_t eight = 0; at + 8 <= records * matrix.slots; at += 8) {
      std::memcpy(&eight, matrix.marks.data + at, 8);
      eight ^= 0x0101010101010101;
      std::memcpy(nulls.data + at, &eight, 8);
    }
    for (; at < records * matrix.slots; ++at) nulls.data[at] = matrix.marks.data[at] ^ 1;
    return;
  }
  for (std::int64_t record = 0; record < records; ++record)
    for (std::int64_t slot = 0; slot < matrix.slots; ++slot)
      *nulls.at(record, slot) = matrix.is_null(record, slot) ? 1 : 0;
}

} // namespace

input::Arrays arrays_of(std::int64_t records, std::span<const RqlMatrix> matrices) {
  input::Arrays arrays{records};
  std::int64_t slot = 0;
  for (const RqlMatrix& given : matrices) {
    if (given.slots < 1 || given.slots > INT32_MAX)
      throw Error(Fault::usage, "a matrix has no slots, or more than any stream has");
    arrays.matrices.push_back(
        {.first_slot = slot,
         .slots = static_cast<std::int64_t>(given.slots),
         .values = {static_cast<const std::byte*>(given.values), given.record_stride, given.slot_stride},
         .marks = {given.nulls, given.nulls_record_stride, given.nulls_slot_stride},
         .marks_nulls = true});
    slot += arrays.matrices.back().slots;
  }
  return arrays;
}

struct Table::Group {
  Group(const value::SlotGroup& slots, bool is_by_slot)
      : place(&slots), by_slot(is_by_slot), values(slots.shape.bytes(), slots.slots, by_slot) {}

  const value::SlotGroup* place;
  bool by_slot;
  Grid values;
  /// Made at the first NULL.
  std::optional<Grid> nulls;
};

Table::Table(std::shared_ptr<const Stream> of_stream, std::int64_t first_index, Form form)
    : RqlTable{}, stream_(std::move(of_stream)), form_(form) {
  stream = stream_.get();
  origin = stream->origin;
  first = first_index;
  for (std::size_t group = 0; const value::SlotGroup& slots : stream_->groups())
    groups_.emplace_back(slots, stream->fields[stream->group_ends[group++] - 1]->slots == 1);
}

Table::~Table() = default;

void Table::put(const value::Columns& records) {
  if (records.count == 0) return;
  while (!try_to_copy(records)) make_room_for(records);
  const std::int64_t reached = records.first + static_cast<std::int64_t>(records.count) - first;
  const std::atomic_ref shared(count);
  for (std::int64_t seen = shared.load(); seen < reached && !shared.compare_exchange_weak(seen, reached);) {
  }
}

bool Table::try_to_copy(const value::Columns& records) {
  const std::shared_lock lock(mutex_);
  const std::int64_t row = records.first - first;
  const auto rows = static_cast<std::int64_t>(records.count);
  if (row + rows > capacity_) return false;
  bool has_room = true;
  for (const Group& group : groups_)
    records.for_each_matrix(*group.place, [&](const value::Matrix& matrix) {
      const std::int64_t slot = matrix.first_slot - group.place->first_slot;
      group.values.put(matrix.values, rows, matrix.slots, row, slot);
      if (!matrix.has_null(rows)) return;
      if (group.nulls)
        mark_nulls(matrix, rows, group.nulls->view<std::uint8_t>().from(row, slot));
      else
        has_room = false;
    });
  return has_room;
}

void Table::make_room_for(const value::Columns& records) {
  const std::unique_lock lock(mutex_);
  const auto rows = static_cast<std::int64_t>(records.count);
  const std::int64_t needed = records.first + rows - first;
  const std::int64_t expected = expected_;
  std::int64_t capacity = capacity_;
  if (needed > capacity) capacity = expected >= needed ? expected : std::max(needed, capacity + capacity / 2);
  // The system promises more memory than it has, and then kills the process that uses it.
  if (capacity > memory_bytes() / std::max<std::int64_t>(1, groups_.front().place->record_bytes))
    throw Error(
        Fault::run,
        fmt::format("{} records of '{}' would not fit in this machine's memory", capacity, abridged(stream->name)), {},
        {"make the stream VOLATILE if you do not need it, or run the input in parts"});

  for (Group& group : groups_) {
    bool has_null = false;
    bool comes_by_record = false;
    records.for_each_matrix(*group.place, [&](const value::Matrix& matrix) {
      has_null = has_null || matrix.has_null(rows);
      comes_by_record |= 2 * matrix.slots > group.place->slots && matrix.slots > 1 &&
                         matrix.values.slot_stride == group.place->shape.bytes();
    });
    if (capacity_ == 0 && form_ == Form::matrices) group = Group(*group.place, !comes_by_record);
    if (has_null && !group.nulls) group.nulls.emplace(1, group.place->slots, group.by_slot);
    group.values.grow(capacity, false);
    if (group.nulls) group.nulls->grow(capacity, true);
  }
  capacity_ = capacity;
}

std::span<std::int64_t> Table::add_indices(std::size_t records) {
  if (const std::size_t bytes = (indexed_ + records) * sizeof(std::int64_t); bytes > indices_.size())
    indices_.resize(std::max(bytes, 2 * indices_.size()));
  auto* const all = reinterpret_cast<std::int64_t*>(indices_.data());
  indices = all;
  indexed_ += records;
  return {all + (indexed_ - records), records};
}

void Table::set_clock(const Clock& clock, std::int64_t offset) {
  stretches_.clear();
  for (const auto& [index, time] : clock.stretches) stretches_.push_back({index - offset, detail::time_to_abi(time)});
  stretch_count = stretches_.size();
  stretches = stretches_.data();
}

void Table::trim() {
  for (Group& group : groups_) {
    group.values.cut_to(count);
    if (group.nulls) group.nulls->cut_to(count);
    const auto numbers = group.values.view<const std::byte>();
    const auto marks = group.nulls ? group.nulls->view<const std::uint8_t>() : value::Strided<const std::uint8_t>();
    matrices_.push_back({static_cast<std::size_t>(group.place->slots), numbers.data, numbers.record_stride,
                         numbers.slot_stride, marks.data, marks.record_stride, marks.slot_stride});
  }
  matrix_count = matrices_.size();
  matrices = matrices_.data();
  if (form_ == Form::fields) list_fields();
}

void Table::list_fields() {
  for (const Group& group : groups_)
    for (std::int64_t slot = 0; slot < group.place->slots;) {
      const std::size_t slots = stream->fields[values_.size()]->slots;
      values_.push_back(group.values.view<std::byte>().at(0, slot));
      std::uint8_t* const marks = group.nulls ? group.nulls->view<std::uint8_t>().at(0, slot) : nullptr;
      nulls_.push_back(marks != nullptr && std::memchr(marks, 1, count * slots) != nullptr ? marks : nullptr);
      slot += static_cast<std::int64_t>(slots);
    }
  values = values_.data();
  nulls = nulls_.data();
}

} // namespace rql::api

void rql_table_free(RqlTable* table) { delete static_cast<rql::api::Table*>(table); }
