// Kernels for aggregates. Each lane is a record of its own, so sums keep the language's order.
#if defined(RQL_FOLDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RQL_FOLDS_INL
#undef RQL_FOLDS_INL
#else
#define RQL_FOLDS_INL
#endif

#include <hwy/highway.h>

#include "core/engine/simd/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rql::engine::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline Kernels::Survey survey_rows(const std::int32_t* values, std::size_t count) {
  std::uint32_t most = 0;
  std::uint32_t sum = 0;
  for (std::size_t row = 0; row < count; ++row) {
    most = HWY_MAX(most, magnitude(values[row]));
    sum += static_cast<std::uint32_t>(values[row]);
  }
  return {most, static_cast<std::int32_t>(sum)};
}

template <class T>
struct WeightedTerms {
  static constexpr T start = 0;
  const void* const* terms;
  const T* weights;
  std::size_t size;

  template <class D>
  HWY_INLINE auto load(D d, std::size_t term, std::size_t row) const {
    return hn::Mul(hn::LoadU(d, static_cast<const T*>(terms[term]) + row), hn::Set(d, weights[term]));
  }
};

template <class T>
struct WindowTerms {
  /// Adding the first value to -0 leaves it as it is.
  static constexpr T start = -0.0;
  const T* newest;
  std::size_t size;

  template <class D>
  HWY_INLINE auto load(D d, std::size_t term, std::size_t row) const {
    return hn::LoadU(d, newest + row - term);
  }
};

/// Sums rows from `row` on, so many vectors at a time, while there are enough. Gives the first row that is left.
template <std::size_t vectors, class D, class Terms, class T>
HWY_INLINE std::size_t sum_tiles(D d, const Terms terms, T* HWY_RESTRICT out, std::size_t row, std::size_t count) {
  const std::size_t lanes = hn::Lanes(d);
  for (; row + vectors * lanes <= count; row += vectors * lanes) {
    hn::Vec<D> sums[vectors];
    for (auto& sum : sums) sum = hn::Set(d, Terms::start);
    for (std::size_t term = 0; term < terms.size; ++term)
      for (std::size_t each = 0; each < vectors; ++each)
        sums[each] = hn::Add(sums[each], terms.load(d, term, row + each * lanes));
    for (std::size_t each = 0; each < vectors; ++each) hn::StoreU(sums[each], d, out + row + each * lanes);
  }
  return row;
}

/// Eight independent sums hide the latency of an addition.
template <template <class> class Terms, class T>
void sum_rows(const Terms<T>& terms, void* out, std::size_t count) {
  T* const sums = static_cast<T*>(out);
  std::size_t row = sum_tiles<8>(hn::ScalableTag<T>(), terms, sums, 0, count);
  row = sum_tiles<1>(hn::ScalableTag<T>(), terms, sums, row, count);
  sum_tiles<1>(hn::CappedTag<T, 1>(), terms, sums, row, count);
}

inline bool add_checked_rows(const std::int32_t* HWY_RESTRICT term, const Mask* HWY_RESTRICT valid, double weight,
                             std::int32_t* HWY_RESTRICT sums, std::int32_t* HWY_RESTRICT counts,
                             Mask* HWY_RESTRICT fits, std::size_t count) {
  Mask overflows = 0;
  for (std::size_t row = 0; row < count; ++row) {
    const double product = term[row] * weight;
    const bool is_term = fits_integer(product);
    const double sum = sums[row] + (is_term ? product : 0);
    overflows |= is_term ? 0 : 1;
    counts[row] += valid[row] & (is_term ? 1 : 0);
    fits[row] &= fits_integer(sum) ? 1 : 0;
    sums[row] = static_cast<std::int32_t>(fits_integer(sum) ? sum : 0);
  }
  return overflows != 0;
}

template <bool greatest, class T>
void extreme_rows(const void* in, const Mask* HWY_RESTRICT valid, void* out, Mask* HWY_RESTRICT found,
                  std::size_t count) {
  const T* HWY_RESTRICT const values = static_cast<const T*>(in);
  T* HWY_RESTRICT const best = static_cast<T*>(out);
  if (valid == nullptr) {
    for (std::size_t row = 0; row < count; ++row)
      best[row] = (greatest ? values[row] > best[row] : values[row] < best[row]) ? values[row] : best[row];
    return;
  }
  for (std::size_t row = 0; row < count; ++row) {
    const T value = values[row];
    const T old = best[row];
    const Mask beyond = (greatest ? value > old : value < old) ? 1 : 0;
    best[row] = (valid[row] & (beyond | (found[row] ^ 1))) != 0 ? value : old;
    found[row] |= valid[row];
  }
}

// Scans. Within a vector, each lane takes in the lanes 1, 2, 4 and 8 places before it.

using Integers = hn::ScalableTag<std::int32_t>;
using Vector = hn::Vec<Integers>;
inline constexpr int integer_lanes = static_cast<int>(hn::MaxLanes(Integers()));

HWY_INLINE Vector pick_lanes(Vector from, Vector lanes) {
  return hn::TableLookupLanes(from, hn::IndicesFromVec(Integers(), lanes));
}

/// Each lane gets the one `distance` before it, or the nearest that there is.
HWY_INLINE Vector moved(Vector from, int distance) {
  const Integers d;
  return pick_lanes(from, hn::Min(hn::Max(hn::Iota(d, -distance), hn::Zero(d)), hn::Set(d, integer_lanes - 1)));
}

inline void running_sum_rows(std::int32_t start, const std::int32_t* entering, const std::int32_t* leaving,
                             std::int32_t* HWY_RESTRICT out, std::size_t count) {
  const Integers d;
  Vector before = hn::Set(d, start);
  std::size_t row = 0;
  for (; row + integer_lanes <= count; row += integer_lanes) {
    Vector sums = hn::Sub(hn::LoadU(d, entering + row), hn::LoadU(d, leaving + row));
    for (int distance = 1; distance < integer_lanes; distance *= 2)
      sums = hn::Add(sums, hn::IfThenZeroElse(hn::FirstN(d, distance), moved(sums, distance)));
    hn::StoreU(hn::Add(sums, before), d, out + row);
    before = hn::Add(before, moved(sums, 1 - integer_lanes));
  }
  for (auto sum = static_cast<std::uint32_t>(hn::GetLane(before)); row < count; ++row) {
    sum += static_cast<std::uint32_t>(entering[row]) - static_cast<std::uint32_t>(leaving[row]);
    out[row] = static_cast<std::int32_t>(sum);
  }
}

template <bool greatest>
HWY_INLINE Vector extreme(Vector a, Vector b) {
  return greatest ? hn::Max(a, b) : hn::Min(a, b);
}

template <bool greatest>
HWY_INLINE std::int32_t extreme(std::int32_t a, std::int32_t b) {
  return greatest ? HWY_MAX(a, b) : HWY_MIN(a, b);
}

template <bool greatest>
void pairwise_extreme_rows(const std::int32_t* a, const std::int32_t* b, std::int32_t* HWY_RESTRICT out,
                           std::size_t count) {
  for (std::size_t row = 0; row < count; ++row) out[row] = extreme<greatest>(a[row], b[row]);
}

/// `direction` is 1 to scan upward and -1 to scan downward. `before` holds the extreme so far, in every lane.
template <bool greatest, int direction>
HWY_INLINE Vector scan_extreme(Vector values, Vector& before) {
  for (int distance = 1; distance < integer_lanes; distance *= 2)
    values = extreme<greatest>(values, moved(values, direction * distance));
  const Vector result = extreme<greatest>(values, before);
  before = extreme<greatest>(before, moved(values, direction * (1 - integer_lanes)));
  return result;
}

template <bool greatest>
std::int32_t running_extreme_rows(std::int32_t start, const std::int32_t* values, std::int32_t* HWY_RESTRICT out,
                                  std::size_t count) {
  const Integers d;
  Vector before = hn::Set(d, start);
  std::size_t row = 0;
  for (; row + integer_lanes <= count; row += integer_lanes)
    hn::StoreU(scan_extreme<greatest, 1>(hn::LoadU(d, values + row), before), d, out + row);
  std::int32_t best = hn::GetLane(before);
  for (; row < count; ++row) out[row] = best = extreme<greatest>(best, values[row]);
  return best;
}

template <bool greatest>
void remaining_extreme_rows(const std::int32_t* values, std::int32_t* HWY_RESTRICT out, std::size_t count) {
  const Integers d;
  Vector after = hn::Set(d, values[count - 1]);
  std::size_t end = count;
  for (; end >= integer_lanes; end -= integer_lanes)
    hn::StoreU(scan_extreme<greatest, -1>(hn::LoadU(d, values + end - integer_lanes), after), d,
               out + end - integer_lanes);
  for (std::int32_t best = hn::GetLane(after); end-- > 0;) out[end] = best = extreme<greatest>(best, values[end]);
}

} // namespace rql::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
