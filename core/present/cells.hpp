// One stored value as text. Each function writes at `out`, where the caller has made room, and gives the new end.
#pragma once

#include <cstring>
#include <string_view>

#include <rql/digits.hpp>

#include "core/present/records.hpp"

namespace rql::present {

/// With the room that is written to beyond the end.
inline constexpr std::size_t longest_number = 48;
constexpr std::size_t longest_text(std::size_t bytes) { return 6 * bytes + longest_number; }
constexpr std::size_t longest_cell(Shape shape) { return longest_text(shape.length); }

constexpr std::string_view null_text(RecordFormat format) {
  return format == RecordFormat::csv ? "" : format == RecordFormat::jsonl ? "null" : "NULL";
}

template <class T>
T load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// The shortest digits that read back as the same value.
char* put_real(char* out, float value, RecordFormat format);
char* put_real(char* out, double value, RecordFormat format);
char* put_rational(char* out, Rational value, RecordStyle style);
/// Quoted and escaped as the format needs.
char* put_text(char* out, std::string_view text, RecordFormat format);

[[gnu::always_inline]] inline char* put_cell(char* out, const std::byte* bytes, Shape shape, RecordStyle style) {
  const auto* text = reinterpret_cast<const char*>(bytes);
  switch (shape.type) {
  case Type::byte: return put_unsigned(out, load<std::uint8_t>(bytes));
  case Type::integer: return put_signed(out, load<std::int32_t>(bytes));
  case Type::uint: return put_unsigned(out, load<std::uint32_t>(bytes));
  case Type::rational: return put_rational(out, load<Rational>(bytes), style);
  case Type::float32: return put_real(out, load<float>(bytes), style.format);
  case Type::float64: return put_real(out, load<double>(bytes), style.format);
  default: return put_text(out, {text, ::strnlen(text, shape.length)}, style.format);
  }
}

} // namespace rql::present
