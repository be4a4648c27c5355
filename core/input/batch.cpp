#include "core/input/batch.hpp"

#include <algorithm>
#include <cstring>

namespace rql::input {

void Batch::clear() { shrink_to(0); }

std::byte* Batch::room(std::size_t count) {
  bytes_.resize(std::max(bytes_.size(), (size_ + count) * record_bytes_));
  return bytes_.data() + size_ * record_bytes_;
}

std::byte* Batch::grow(std::size_t count) {
  std::byte* const place = room(count);
  size_ += count;
  if (!valid_.empty()) valid_.resize(size_ * slots_, 1);
  return place;
}

void Batch::shrink_to(std::size_t count) {
  size_ = count;
  if (!valid_.empty()) valid_.resize(size_ * slots_);
}

void Batch::append(const value::Records& records) {
  if (std::byte* const place = grow(records.count); place != records.bytes)
    std::copy_n(records.bytes, records.count * record_bytes_, place);
  if (records.valid != nullptr && std::memchr(records.valid, 0, records.count * slots_) != nullptr)
    std::copy_n(records.valid, records.count * slots_, marks(size_ - records.count));
}

void Batch::pack(const value::Columns& columns) {
  if (columns.count == 0) return;
  const std::size_t start = size_;
  const auto count = static_cast<std::int64_t>(columns.count);
  std::byte* const records = grow(columns.count);
  for (const value::SlotGroup& group : groups_)
    columns.for_each_matrix(group, [&](const value::Matrix& matrix) {
      const std::int64_t size = group.shape.bytes();
      const std::int64_t byte = group.byte + (matrix.first_slot - group.first_slot) * size;
      value::copy_strided(matrix.values, {records + byte, group.record_bytes, size}, size, count, matrix.slots);
      if (matrix.marks.data == nullptr) return;
      for (std::int64_t record = 0; record < count; ++record)
        for (std::int64_t slot = 0; slot < matrix.slots; ++slot)
          if (matrix.is_null(record, slot))
            set_null(start + record, matrix.first_slot + slot, 1, byte + slot * size, size);
    });
}

void Batch::repeat_to(std::size_t count) {
  while (size_ < count) {
    const std::size_t more = std::min(size_, count - size_);
    std::byte* copy = grow(more);
    std::copy_n(bytes_.data(), more * record_bytes_, copy);
    if (!valid_.empty()) std::copy_n(valid_.data(), more * slots_, marks(size_ - more));
  }
}

void Batch::append_nulls(std::size_t count) {
  std::fill_n(grow(count), count * record_bytes_, std::byte{0});
  std::fill_n(marks(size_ - count), count * slots_, 0);
}

void Batch::set_null(std::size_t record, std::size_t slot, std::size_t slots, std::size_t offset, std::size_t size) {
  std::fill_n(bytes_.data() + record * record_bytes_ + offset, size, std::byte{0});
  std::fill_n(marks(record) + slot, slots, 0);
}

value::Records Batch::view(std::int64_t first, std::size_t skip, std::size_t count) const {
  return {first, count, bytes_.data() + skip * record_bytes_, valid_.empty() ? nullptr : valid_.data() + skip * slots_};
}

std::uint8_t* Batch::marks(std::size_t record) {
  valid_.resize(size_ * slots_, 1);
  return valid_.data() + record * slots_;
}

} // namespace rql::input
