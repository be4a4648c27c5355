// Between columns and single values, for constants and for the rare operations that have no kernel.
#pragma once

#include <span>

#include "core/engine/operations/operation.hpp"

namespace rql::engine {

value::Scalar scalar_at(const Slice& slice, Type type, std::size_t row);

/// Writes a batch of any type, one row at a time.
class ScalarWriter {
public:
  explicit ScalarWriter(Buffer& out)
      : out_(out), valid_(out.valid()), denominators_(out.type() == Type::rational ? out.denominators() : nullptr) {}

  /// The value is NULL, or of the batch's type.
  void write(std::size_t row, const value::Scalar& value);

private:
  Buffer& out_;
  std::uint8_t* valid_;
  std::int32_t* denominators_;
};

/// Whether an operator's result is NULL for not fitting its type, rather than for being undefined.
bool is_overflow(Kind kind, std::span<const value::Scalar> operands, const value::Scalar& result);

} // namespace rql::engine
