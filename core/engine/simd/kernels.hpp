// The loops that are compiled once for each instruction set. All sets give the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <rql/types.hpp>
#include <rql/vocabulary.hpp>

#include "core/engine/instruction.hpp"

namespace rql::engine {

/// A mask has a byte for each row, 1 for a value and 0 for NULL. `lane` is the size of a value: 1, 4 or 8 bytes. Unless
/// a kernel says otherwise, its `type` is INTEGER, FLOAT or DOUBLE, and its result overlaps no operand.
class Kernels {
public:
  using Mask = std::uint8_t;

  struct Survey {
    /// The greatest absolute value.
    std::uint32_t magnitude;
    /// Wraps if it does not fit.
    std::int32_t sum;
  };

  // Row by row.

  /// + - * or /, with b[0] for every row if `by_constant`. Gives false if a row may be NULL; checked() then tells.
  virtual bool arithmetic(Kind kind, Type type, const void* a, const void* b, bool by_constant, void* out,
                          std::size_t count) const = 0;
  /// Clears the mask where the result is NULL. Gives whether a row that had a value overflowed.
  virtual bool checked(Kind kind, Type type, const void* a, const void* b, void* out, Mask* valid,
                       std::size_t count) const = 0;
  /// FLOAT or DOUBLE. Gives false if a row may be NULL.
  virtual bool fused(Type type, std::span<const Instruction> program, const void* const* operands, void* out,
                     std::size_t count) const = 0;
  /// With the bits of floating_power().
  virtual void power(const double* bases, const double* exponents, double* out, std::size_t count) const = 0;
  /// = != < or <=.
  virtual void compare(Kind kind, Type type, const void* a, const void* b, std::uint8_t* out,
                       std::size_t count) const = 0;
  /// From BYTE to any higher type but RATIONAL, or from INTEGER, UINT or FLOAT to a higher floating type.
  virtual void widen(Type from, Type to, const void* in, void* out, std::size_t count) const = 0;
  /// Clears the mask where a UINT cannot hold the value. Gives whether it cleared any.
  virtual bool to_uint(const double* in, std::uint32_t* out, Mask* valid, std::size_t count) const = 0;

  // Masks.

  virtual void intersect(Mask* mask, const Mask* other, std::size_t count) const = 0;
  virtual void unite(Mask* mask, const Mask* other, std::size_t count) const = 0;
  /// Each 0 becomes 1, and anything else 0.
  virtual void invert(Mask* mask, std::size_t count) const = 0;
  virtual void tally(std::int32_t* counts, const Mask* valid, std::size_t count) const = 0;
  virtual void zero_nulls(std::size_t lane, void* values, const Mask* valid, std::size_t count) const = 0;

  // Aggregates.

  virtual Survey survey(const std::int32_t* values, std::size_t count) const = 0;
  /// Adds each term times its weight, in order, to +0. Integers wrap.
  virtual void weighted_sum(Type type, std::span<const void* const> terms, const void* weights, void* out,
                            std::size_t count) const = 0;
  /// out[i] is values[i + rows - 1] + ... + values[i], in that order. FLOAT or DOUBLE.
  virtual void window_sum(Type type, const void* values, std::size_t rows, void* out, std::size_t count) const = 0;
  /// out[i] is out[i - 1] + entering[i] - leaving[i], where out[-1] is `start`. It wraps.
  virtual void running_sum(std::int32_t start, const std::int32_t* entering, const std::int32_t* leaving,
                           std::int32_t* out, std::size_t count) const = 0;
  /// Adds term * weight to each sum, and 1 to its count, unless the term is NULL or the product overflows. Clears
  /// `fits` where the sum overflows. Gives whether a product did.
  virtual bool add_checked(const std::int32_t* term, const Mask* valid, std::int32_t weight, std::int32_t* sums,
                           std::int32_t* counts, Mask* fits, std::size_t count) const = 0;
  /// Replaces each of `best` by a value that is strictly beyond it. Without masks, all rows of both have values.
  virtual void keep_extreme(Aggregate aggregate, Type type, const void* values, const Mask* valid, void* best,
                            Mask* found, std::size_t count) const = 0;
  /// out[i] is the extreme of a[i] and b[i].
  virtual void extremes(Aggregate aggregate, const std::int32_t* a, const std::int32_t* b, std::int32_t* out,
                        std::size_t count) const = 0;
  /// out[i] is the extreme of `start` and values[0] to values[i]. Gives the last.
  virtual std::int32_t running_extreme(Aggregate aggregate, std::int32_t start, const std::int32_t* values,
                                       std::int32_t* out, std::size_t count) const = 0;
  /// out[i] is the extreme of values[i] to the last.
  virtual void remaining_extreme(Aggregate aggregate, const std::int32_t* values, std::int32_t* out,
                                 std::size_t count) const = 0;

  // Moving values. Strides are in bytes, and the strided side needs no alignment.

  virtual void gather(std::size_t lane, const void* in, std::size_t stride, void* out, std::size_t count) const = 0;
  virtual void scatter(std::size_t lane, const void* in, void* out, std::size_t stride, std::size_t count) const = 0;
  /// Makes records, `stride` bytes apart, of fields of four bytes each.
  virtual void zip(std::span<const void* const> fields, void* out, std::size_t stride, std::size_t count) const = 0;
  /// Takes the next of `a` where steps[i + 1] > steps[i], else the next of `b`. Values take four bytes, and a whole
  /// vector may be read beyond the last of each.
  virtual void interleave(const void* a, const void* b, const std::uint32_t* steps, void* out,
                          std::size_t count) const = 0;
  /// FLOAT or DOUBLE.
  virtual bool has_nan(Type type, const void* values, std::size_t count) const = 0;

protected:
  ~Kernels() = default;
};

/// By a name from simd_targets(), or the best if it is empty.
const Kernels& kernels_for(std::string_view target);

} // namespace rql::engine
