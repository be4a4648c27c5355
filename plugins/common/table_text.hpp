// What the writers of tables in text share: the headings, and lines of numbers in the fewest digits that are exact.
#pragma once

#include <charconv>
#include <cmath>

#include <dragonbox/dragonbox.h>
#include <rql/digits.hpp>
#include <rql/names.hpp>
#include <rql/writer.hpp>

namespace rql {

inline std::vector<std::string> slot_names(const ExportFile& file) {
  std::vector<std::string> names;
  for (const ExportSlot& slot : file.slots()) names.push_back(slot.name);
  return names;
}

/// "index", perhaps "time" and "clock", and the slots' names, no two alike. Printing shows times only if asked to.
inline std::vector<std::string> table_headings(const ExportFile& file) {
  std::vector<std::string> names{"index", "time", "clock"};
  names.resize(file.is_printed() && !file.wants_time() ? 1 : file.has_clock() ? 3 : 2);
  std::ranges::move(slot_names(file), std::back_inserter(names));
  return distinct_names(names);
}

inline Option exact_option() { return option<bool>("exact", "whether a RATIONAL is written as n/d", "false"); }

inline char* put_text(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

/// With the room that is written to beyond the end.
inline constexpr std::size_t longest_number = 48;

template <std::floating_point Real>
[[gnu::flatten]] char* put_real(char* out, Real value) {
  if (const Real size = std::abs(value); size >= Real(1e-4) && size < Real(1e16)) {
    const auto decimal = jkj::dragonbox::to_decimal(size);
    *out = '-';
    return put_decimal(out + (value < 0), static_cast<std::int64_t>(size), decimal.significand, decimal.exponent);
  }
  if (value == 0) return put_text(out, std::signbit(value) ? "-0.0" : "0");
  if (std::isnan(value)) return put_text(out, "nan");
  return std::to_chars(out, out + longest_number, value, std::chars_format::scientific).ptr;
}

/// Writes a slot that is neither NULL nor a STRING. A RATIONAL is a decimal, or if `is_exact` n/d.
[[gnu::always_inline]] inline char* put_number(char* out, const RecordBatch& records, std::size_t row, std::size_t slot,
                                               Type type, bool is_exact) {
  switch (type) {
  case Type::byte: return put_unsigned(out, records.get<std::uint8_t>(row, slot));
  case Type::integer: return put_signed(out, records.get<std::int32_t>(row, slot));
  case Type::uint: return put_unsigned(out, records.get<std::uint32_t>(row, slot));
  case Type::float32: return put_real(out, records.get<float>(row, slot));
  case Type::float64: return put_real(out, records.get<double>(row, slot));
  default:
    if (!is_exact) return put_real(out, records.number(row, slot));
    const auto ratio = records.get<Rational>(row, slot);
    return put_signed(put_text(put_signed(out, ratio.numerator), "/"), ratio.denominator);
  }
}

/// Calls `put_line(at, row)` for each row, which gives the line's end, in a buffer that stays in the cache.
void append_lines(const RecordBatch& records, std::size_t longest_line, ExportOutput& out, auto put_line) {
  constexpr std::size_t buffer_bytes = 16 << 10;
  const auto buffer = std::make_unique_for_overwrite<char[]>(buffer_bytes + longest_line);
  char* const start = buffer.get();
  char* at = start;
  for (std::size_t row = 0, rows = records.size(); row < rows; ++row) {
    at = put_line(at, row);
    if (at >= start + buffer_bytes || row + 1 == rows) out.append({start, std::exchange(at, start)});
  }
}

} // namespace rql
