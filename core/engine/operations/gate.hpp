// A gate is a column of BYTEs with one slot. It is open in the rows that hold 1, and shut in those that hold 0.
#pragma once

#include <cstring>

#include "core/engine/operations/operation.hpp"

namespace rql::engine {

/// Calls `visit` with the first row and the length of each run of open rows, from `row` up to `end`.
void for_each_run(const Slice& gate, std::size_t row, std::size_t end, auto visit) {
  const auto* const rows = gate.as<std::uint8_t>();
  const auto find = [&](int wanted, std::size_t from) {
    const void* const found = from < end ? std::memchr(rows + from, wanted, end - from) : nullptr;
    return found != nullptr ? static_cast<std::size_t>(static_cast<const std::uint8_t*>(found) - rows) : end;
  };
  while ((row = find(1, row)) < end) {
    const std::size_t shut = find(0, row);
    visit(row, shut - row);
    row = shut;
  }
}

/// What is left of an operand's slice after so many of its rows.
inline Slice rows_from(const Slice& slice, const View& operand, std::int64_t skipped) {
  const std::int64_t values = skipped * operand.width;
  return {{slice.as<std::byte>() + values * static_cast<std::int64_t>(lane_bytes(operand.shape.type)),
           slice.valid != nullptr ? slice.valid + values : nullptr,
           slice.denominators != nullptr ? slice.denominators + values : nullptr, slice.denominator}};
}

} // namespace rql::engine
