// A reusable buffer of records.
#pragma once

#include <vector>

#include "core/value/columns.hpp"

namespace rql::input {

class Batch {
public:
  explicit Batch(const value::Schema& schema)
      : record_bytes_(value::record_bytes(schema)), slots_(value::slot_count(schema)),
        groups_(value::slot_groups(schema)) {}

  std::size_t size() const { return size_; }
  std::size_t record_bytes() const { return record_bytes_; }
  /// Whether the records take at least half of its memory.
  bool is_mostly_used() const { return 2 * size_ * record_bytes_ >= bytes_.size(); }

  void clear();
  /// The place for the bytes of so many more records. If they are then appended from there, they are not copied.
  std::byte* room(std::size_t count);
  /// Adds records that have no NULL, and gives the place for their bytes.
  std::byte* grow(std::size_t count);
  void shrink_to(std::size_t count);
  void append(const value::Records& records);
  /// Appends records that lie in any form.
  void pack(const value::Columns& columns);
  /// Repeats the records, which must not be none, until there are `count`.
  void repeat_to(std::size_t count);
  void append_nulls(std::size_t count);
  /// Makes some slots of one record NULL. They take the bytes from `offset` to `offset + size`.
  void set_null(std::size_t record, std::size_t slot, std::size_t slots, std::size_t offset, std::size_t size);

  std::byte* data() { return bytes_.data(); }
  /// The records from position `skip` on, the first of which has the index `first`.
  value::Records view(std::int64_t first, std::size_t skip, std::size_t count) const;
  value::Records view(std::int64_t first) const { return view(first, 0, size_); }

private:
  std::uint8_t* marks(std::size_t record);

  std::size_t record_bytes_;
  std::size_t slots_;
  std::vector<value::SlotGroup> groups_;
  std::size_t size_ = 0;
  /// Never shrinks, so that a reused batch is not cleared again.
  std::vector<std::byte> bytes_;
  /// Empty until there is a NULL.
  std::vector<std::uint8_t> valid_;
};

} // namespace rql::input
