// The room that a value takes as a STRING.
#pragma once

#include <string_view>

#include <rql/types.hpp>

#include "core/base/utf8.hpp"

namespace rql::value {

/// The width that holds any value of this shape as text.
constexpr std::int64_t text_width(Shape shape) {
  switch (shape.type) {
  case Type::byte: return 3;
  case Type::integer: return 11;
  case Type::uint: return 10;
  case Type::rational: return 22;
  // A sign, the digits of the largest finite value, a point and six decimals.
  case Type::float32: return 1 + 39 + 7;
  case Type::float64: return 1 + 309 + 7;
  default: return shape.length;
  }
}

/// What a field of this width keeps of a text: the whole characters that fit, up to the first zero byte.
constexpr std::string_view stored_text(std::string_view text, std::size_t width) {
  text = text.substr(0, text.find('\0'));
  return text.substr(0, character_start(text, width));
}

} // namespace rql::value
