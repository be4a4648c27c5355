// A gate is a column of BYTEs with one slot. It is open in the rows that hold 1, and shut in those that hold 0.
#pragma once

#include <cstring>

#include "core/engine/operations/operation.hpp"

namespace rql::engine {

/// The first row from this one on that holds the value, or else `end`.
inline std::size_t next_row_with(int value, const Slice& gate, std::size_t row, std::size_t end) {
  const auto* const rows = gate.as<std::uint8_t>();
  const void* const found = row < end ? std::memchr(rows + row, value, end - row) : nullptr;
  return found != nullptr ? static_cast<std::size_t>(static_cast<const std::uint8_t*>(found) - rows) : end;
}

/// Calls `visit` with the first row and the length of each run of open rows, from `row` up to `end`.
void for_each_run(const Slice& gate, std::size_t row, std::size_t end, auto visit) {
  while ((row = next_row_with(1, gate, row, end)) < end) {
    const std::size_t shut = next_row_with(0, gate, row, end);
    visit(row, shut - row);
    row = shut;
  }
}

/// Lists the open ones of so many rows, in room for all. Short runs would mislead the processor at each end, so it does
/// not branch on single rows.
inline std::span<const std::uint32_t> open_rows(const Slice& gate, std::size_t rows, std::uint32_t* room) {
  const auto* const is_open = gate.as<std::uint8_t>();
  std::size_t count = 0;
  for (std::size_t first = 0; first < rows; first += 16) {
    const void* const next = std::memchr(is_open + first, 1, rows - first);
    if (next == nullptr) break;
    first = static_cast<const std::uint8_t*>(next) - is_open;
    for (std::size_t row = first; row < std::min(first + 16, rows); count += is_open[row++])
      room[count] = static_cast<std::uint32_t>(row);
  }
  return {room, count};
}

/// What is left of an operand's slice after so many of its rows.
inline Slice rows_from(const Slice& slice, const View& operand, std::int64_t skipped) {
  const std::int64_t values = skipped * operand.width;
  return {{slice.as<std::byte>() + values * static_cast<std::int64_t>(lane_bytes(operand.shape.type)),
           slice.valid != nullptr ? slice.valid + values : nullptr,
           slice.denominators != nullptr ? slice.denominators + values : nullptr, slice.denominator}};
}

/// Some rows of a slice, which replace what the buffer held.
Slice gathered(const Slice& slice, std::span<const std::uint32_t> rows, Buffer& buffer);

} // namespace rql::engine
