// One record as single values, for tools that handle a few records and need no speed.
#pragma once

#include <vector>

#include "core/value/records.hpp"
#include "core/value/scalar.hpp"

namespace rql::value {

/// A value for each slot.
using Row = std::vector<Scalar>;

/// The record at a position among these, from 0.
inline Row row_of(const Records& records, const Schema& schema, std::size_t position) {
  const std::byte* bytes = records.bytes + position * record_bytes(schema);
  const std::uint8_t* valid = records.valid == nullptr ? nullptr : records.valid + position * slot_count(schema);
  Row row;
  for (const Field& field : schema)
    for (std::int64_t element = 0; element < field.count; ++element, bytes += field.shape.bytes())
      row.push_back(valid == nullptr || valid[row.size()] != 0 ? load(bytes, field.shape) : Scalar());
  return row;
}

} // namespace rql::value
