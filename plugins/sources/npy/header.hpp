// The header of a .npy file: a Python dictionary with the array's type, order and shape.
#pragma once

#include <rql/fraction.hpp>

#include "../../common/binary_file.hpp"

namespace rql::npy {

/// One number or string of an item of the array.
struct Element {
  /// Empty unless the array is structured.
  std::string name;
  /// NumPy's letter: b, i, u, f, S, U, M for a date or m for a span of time.
  char kind = 0;
  std::int64_t size = 0;
  bool is_big_endian = false;
  /// Within the item.
  std::int64_t offset = 0;
  /// Of a date or a span, the seconds of one count; 0 for months and years, which vary.
  Fraction unit = 0;
};

struct Header {
  std::vector<Element> elements;
  std::int64_t item_bytes = 0;
  bool is_fortran_order = false;
  std::vector<std::int64_t> shape;
  std::int64_t data_start = 0;
};

/// Checks that the file holds all that it promises. Throws SourceError.
Header read_header(const BinaryFile& file);

inline std::uint64_t load(const char* bytes, std::int64_t size, bool is_big_endian) {
  std::uint64_t raw = 0;
  std::memcpy(&raw, bytes, size);
  return is_big_endian ? __builtin_bswap64(raw) >> (64 - 8 * size) : raw;
}

/// NumPy's NaT.
inline constexpr std::int64_t not_a_time = INT64_MIN;

/// No record has more slots.
inline constexpr std::int64_t most_columns = 1 << 20;

} // namespace rql::npy
