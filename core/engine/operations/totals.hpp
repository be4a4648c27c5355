// What reducers and window aggregates share: the last step of a sum or a mean, and the general fold of fractions.
#pragma once

#include <optional>

#include "core/engine/operations/operation.hpp"
#include "core/value/rational.hpp"

namespace rql::engine {

/// How many values went into each row's sum.
struct Counts {
  /// Null if every row has `all`.
  const std::int32_t* each = nullptr;
  std::int32_t all = 0;
};

/// Turns the sums in the open batch into the aggregate. A row with no value, or one that `fits` clears, is NULL.
/// RATIONAL sums share `denominator`, and it times any count must fit.
void finish_sums(Batch& batch, Aggregate aggregate, Counts counts, std::int32_t denominator = 1,
                 const std::uint8_t* fits = nullptr);

/// Any aggregate of RATIONAL values, by the letter. `term(row, position)` gives a value, or nothing for NULL.
/// Gives whether a row overflowed.
bool fold_fractions(Batch& batch, Aggregate aggregate, std::size_t terms, auto term) {
  auto* const numerators = batch.out.values<std::int32_t>();
  std::int32_t* const denominators = batch.out.denominators();
  std::uint8_t* const mask = batch.out.valid();
  bool overflowed = false;
  for (std::size_t row = 0; row < batch.count; ++row) {
    if (terms > 1000) batch.workspace.supplier.poll();
    std::optional<Rational> result = Rational{};
    std::int32_t count = 0;
    for (std::size_t position = 0; result && position < terms; ++position) {
      const std::optional<Rational> next = term(row, position);
      if (!next) continue;
      if (count++ == 0)
        result = next;
      else if (aggregate == Aggregate::min)
        result = std::min(*result, *next, value::less);
      else if (aggregate == Aggregate::max)
        result = std::max(*result, *next, value::less);
      else
        result = value::add(*result, *next);
    }
    if (result && count != 0 && aggregate == Aggregate::avg) result = value::divide(*result, {count, 1});
    overflowed |= !result;
    mask[row] = result && count != 0 ? 1 : 0;
    numerators[row] = result.value_or(Rational{}).numerator;
    denominators[row] = result.value_or(Rational{}).denominator;
  }
  return overflowed;
}

inline std::optional<Rational> fraction_at(const Slice& slice, std::size_t row) {
  return slice.has(row) ? std::optional(slice.rational(row)) : std::nullopt;
}

} // namespace rql::engine
