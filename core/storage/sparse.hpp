// A sparse stream is stored as the records that exist, each after a first field `index DOUBLE`. To RetractorDB, and to
// the rest of this folder, that is a stream like any other. Only its label says that it is sparse.
#pragma once

#include <vector>

#include "core/value/records.hpp"

namespace rql::storage {

value::Schema with_index_field(value::Schema schema);

/// Adds that field to records, or takes it off. Each result lasts until the next call.
class IndexField {
public:
  /// The schema is the stream's own.
  explicit IndexField(const value::Schema& schema)
      : bytes_each_(value::record_bytes(schema)), slots_each_(value::slot_count(schema)) {}

  /// The result is consecutive, from the index `first` on.
  value::Records add(const value::Records& sparse, std::int64_t first);
  /// The result's `first` is 0, and its offsets count from the index `origin`.
  value::Records remove(const value::Records& stored, std::int64_t origin);

private:
  std::size_t bytes_each_;
  std::size_t slots_each_;
  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> valid_;
  std::vector<std::int64_t> offsets_;
};

} // namespace rql::storage
