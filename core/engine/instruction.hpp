// One step of fused floating arithmetic. selection/chain.cpp says how they are put together.
#pragma once

#include <cstdint>

namespace rql::engine {

struct Instruction {
  /// What becomes of the accumulator a, given the source s.
  enum Code : std::uint8_t {
    fetch,         ///< s
    add,           ///< a + s
    subtract,      ///< a - s
    subtract_from, ///< s - a
    multiply,      ///< a * s
    divide,        ///< a / s, and NULL if s is 0
    divide_into,   ///< s / a, and NULL if a is 0
    keep,          ///< a, which is also put in the temporary
    finite,        ///< a, and NULL unless that is finite
  };
  enum class Source : std::uint8_t { none, operand, constant, temporary };

  static constexpr std::uint32_t most_temporaries = 8;

  Code code;
  Source source = Source::none;
  /// Of the operand or the temporary.
  std::uint32_t number = 0;
  double constant = 0;
};

} // namespace rql::engine
