#include "core/engine/operations/fraction_sum.hpp"

#include <limits>
#include <numeric>

#include "core/engine/operations/totals.hpp"

namespace rql::engine {
namespace {

/// Up to this width, adding each window anew is quicker.
constexpr std::size_t narrow_sum = 8;

/// Puts the values' numerators over their least common denominator, and gives that. Gives 0 if it is no denominator of
/// a RATIONAL, or if so many of the numerators might not add up within 64 bits.
std::int64_t to_common_unit(const Slice& in, std::span<std::int64_t> numerators, std::size_t terms) {
  std::int64_t unit = 1;
  std::int32_t last = 1;
  for (std::size_t row = 0; row < numerators.size(); ++row) {
    if (!in.has(row) || in.rational(row).denominator == last) continue;
    unit = std::lcm(unit, last = in.rational(row).denominator);
    if (!std::in_range<std::int32_t>(unit)) return 0;
  }
  std::int64_t common = unit;
  std::int64_t factor = unit / last;
  std::int64_t largest = 0;
  for (std::size_t row = 0; row < numerators.size(); ++row) {
    const Rational value = in.rational(row);
    if (in.has(row) && value.denominator != last) factor = unit / (last = value.denominator);
    numerators[row] = value.numerator * factor;
    largest = std::max(largest, std::abs(numerators[row]));
    if (common != 1) common = std::gcd(common, numerators[row] % common);
  }
  if (common != 1)
    for (std::int64_t& numerator : numerators) numerator /= common;
  return largest / common < std::numeric_limits<std::int64_t>::max() / static_cast<std::int64_t>(terms) ? unit / common
                                                                                                        : 0;
}

/// It starts with the longest partial sum, which is the likeliest not to fit.
bool every_partial_fits(std::span<const std::int64_t> window, std::int64_t sum, std::int64_t unit) {
  for (const std::int64_t oldest : window)
    if (!value::fitted(std::exchange(sum, sum - oldest), unit)) return false;
  return true;
}

} // namespace

bool FractionSum::run(Batch& batch, const std::int32_t* counts) {
  const Slice in = batch.operands[0];
  const std::size_t size = batch.count + rows_ - 1;
  const std::span terms(batch.workspace.scratch<std::int64_t>(size), size);
  const std::int64_t unit = rows_ > narrow_sum ? to_common_unit(in, terms, rows_) : 0;
  if (unit == 0)
    return fold_fractions(batch, aggregate_, rows_,
                          [&](std::size_t row, std::size_t age) { return fraction_at(in, row + rows_ - 1 - age); });

  std::uint8_t* const mask = batch.out.valid();
  std::int32_t* const denominators = batch.out.denominators();
  bool overflowed = false;
  const auto emit = [&](std::size_t row, const Partials& all) {
    const std::int32_t count = counts != nullptr ? counts[row] : static_cast<std::int32_t>(rows_);
    if (!all.fit()) batch.workspace.supplier.poll();
    std::optional<Rational> result;
    if (all.fit() || every_partial_fits(terms.subspan(row, rows_), all.sum, unit))
      result = value::fitted(all.sum, unit);
    if (result && count != 0 && aggregate_ == Aggregate::avg) result = value::divide(*result, {count, 1});
    overflowed |= !result;
    mask[row] = result && count != 0 ? 1 : 0;
    batch.out.values<std::int32_t>()[row] = result.value_or(Rational{}).numerator;
    denominators[row] = result.value_or(Rational{}).denominator;
  };
  partials_.restart();
  partials_.run(batch, [&](std::size_t position) { return Partials::of(terms[position]); }, Partials::joined, emit);
  return overflowed;
}

} // namespace rql::engine
