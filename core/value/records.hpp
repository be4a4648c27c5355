// Records as they are stored. Sources hand them to the engine, and the engine hands them on, in this form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <rql/types.hpp>

namespace rql::value {

struct Field {
  std::string name;
  Shape shape;
  /// The slots that it takes: above 1 only for a numeric array, which no computed stream has.
  std::int64_t count = 1;

  friend bool operator==(const Field&, const Field&) = default;
};

/// The fields of a record, which lie one after another, little-endian and without padding.
using Schema = std::vector<Field>;

inline std::size_t slot_count(const Schema& schema) {
  std::size_t slots = 0;
  for (const Field& field : schema) slots += field.count;
  return slots;
}

inline std::size_t record_bytes(const Schema& schema) {
  std::size_t bytes = 0;
  for (const Field& field : schema) bytes += field.count * field.shape.bytes();
  return bytes;
}

/// A view of consecutive records of one stream.
struct Records {
  /// The index of the first.
  std::int64_t first = 0;
  std::size_t count = 0;
  /// The records back to back. A NULL is stored as zero (0/1 for a RATIONAL), and a RATIONAL in lowest terms.
  const std::byte* bytes = nullptr;
  /// A byte for each slot, record by record: 1 for a value and 0 for NULL. Absent if no slot is NULL.
  const std::uint8_t* valid = nullptr;
  /// Only if the stream is sparse, and the records therefore need not be consecutive: the index of each, less `first`.
  const std::int64_t* offsets = nullptr;

  std::int64_t index(std::size_t record) const {
    return first + (offsets != nullptr ? offsets[record] : static_cast<std::int64_t>(record));
  }
};

} // namespace rql::value
