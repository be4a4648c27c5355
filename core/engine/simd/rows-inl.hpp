// Kernels that work row by row. They are plain loops, which the compiler vectorises for each target.
#if defined(RQL_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RQL_ROWS_INL
#undef RQL_ROWS_INL
#else
#define RQL_ROWS_INL
#endif

#include <cstdint>
#include <limits>
#include <type_traits>

#include <hwy/highway.h>

#include "core/engine/simd/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace rql::engine::HWY_NAMESPACE {

using Mask = Kernels::Mask;

template <Kind kind, class T>
HWY_INLINE T operate(T a, T b) {
  if constexpr (kind == Kind::add)
    return a + b;
  else if constexpr (kind == Kind::subtract)
    return a - b;
  else if constexpr (kind == Kind::multiply)
    return a * b;
  else
    return a / b;
}

HWY_INLINE std::uint32_t magnitude(std::int32_t value) {
  return value < 0 ? 0 - static_cast<std::uint32_t>(value) : static_cast<std::uint32_t>(value);
}

HWY_INLINE bool fits_integer(double value) { return (value > -0x1p31 - 1) & (value < 0x1p31); }

/// The operands' greatest magnitudes bound every result, so two more instructions replace a check of each row.
template <Kind kind, bool by_constant>
bool integer_rows(const std::int32_t* HWY_RESTRICT a, const std::int32_t* HWY_RESTRICT b,
                  std::int32_t* HWY_RESTRICT out, std::size_t count) {
  std::uint32_t most_a = 0;
  std::uint32_t most_b = 0;
  std::uint32_t least_b = 1;
  const std::int32_t constant = b[0];
  for (std::size_t row = 0; row < count; ++row) {
    const std::int32_t right = by_constant ? constant : b[row];
    most_a = HWY_MAX(most_a, magnitude(a[row]));
    if constexpr (kind == Kind::divide) {
      // The excess in the reciprocal outweighs its rounding, and is too small to carry a quotient past a whole number.
      const double reciprocal = (1 + 0x1p-40) / (right | (right == 0 ? 1 : 0));
      least_b = HWY_MIN(least_b, static_cast<std::uint32_t>(right));
      out[row] = static_cast<std::int32_t>(HWY_MAX(a[row], -std::numeric_limits<std::int32_t>::max()) * reciprocal);
    } else {
      most_b = HWY_MAX(most_b, magnitude(right));
      out[row] = static_cast<std::int32_t>(operate<kind, std::uint32_t>(a[row], right));
    }
  }
  const std::uint64_t bound = kind == Kind::multiply ? std::uint64_t{most_a} * most_b : std::uint64_t{most_a} + most_b;
  return least_b != 0 && bound <= std::numeric_limits<std::int32_t>::max();
}

template <Kind kind, bool by_constant, class T>
bool floating_rows(const T* HWY_RESTRICT a, const T* HWY_RESTRICT b, T* HWY_RESTRICT out, std::size_t count) {
  hwy::MakeUnsigned<T> zeros = 0;
  const T constant = b[0];
  for (std::size_t row = 0; row < count; ++row) {
    const T right = by_constant ? constant : b[row];
    if constexpr (kind == Kind::divide) zeros += right == 0 ? 1 : 0;
    out[row] = operate<kind>(a[row], right);
  }
  return zeros == 0;
}

template <Kind kind, bool by_constant>
bool arithmetic_rows(Type type, const void* a, const void* b, void* out, std::size_t count) {
  if (type == Type::float32)
    return floating_rows<kind, by_constant>(static_cast<const float*>(a), static_cast<const float*>(b),
                                            static_cast<float*>(out), count);
  if (type == Type::float64)
    return floating_rows<kind, by_constant>(static_cast<const double*>(a), static_cast<const double*>(b),
                                            static_cast<double*>(out), count);
  return integer_rows<kind, by_constant>(static_cast<const std::int32_t*>(a), static_cast<const std::int32_t*>(b),
                                         static_cast<std::int32_t*>(out), count);
}

/// A double holds every result that fits an INTEGER, and shows that any other does not.
template <Kind kind>
bool checked_rows(const std::int32_t* HWY_RESTRICT a, const std::int32_t* HWY_RESTRICT b,
                  std::int32_t* HWY_RESTRICT out, Mask* HWY_RESTRICT valid, std::size_t count) {
  Mask overflows = 0;
  for (std::size_t row = 0; row < count; ++row) {
    const double result = operate<kind, double>(a[row], b[row]);
    const Mask fits = fits_integer(result) ? 1 : 0;
    out[row] = static_cast<std::int32_t>(fits_integer(result) ? result : 0);
    overflows |= valid[row] & (fits ^ 1) & (b[row] != 0 ? 1 : 0);
    valid[row] &= fits;
  }
  return overflows != 0;
}

template <class T>
void refuse_zeros(const T* HWY_RESTRICT divisors, Mask* HWY_RESTRICT valid, std::size_t count) {
  for (std::size_t row = 0; row < count; ++row) valid[row] &= divisors[row] != 0 ? 1 : 0;
}

template <class T>
void compare_rows(Kind kind, const T* HWY_RESTRICT a, const T* HWY_RESTRICT b, std::uint8_t* HWY_RESTRICT out,
                  std::size_t count) {
  if (kind == Kind::less)
    for (std::size_t row = 0; row < count; ++row) out[row] = a[row] < b[row] ? 1 : 0;
  else if (kind == Kind::less_equal)
    for (std::size_t row = 0; row < count; ++row) out[row] = a[row] <= b[row] ? 1 : 0;
  else
    for (std::size_t row = 0; row < count; ++row) out[row] = (a[row] == b[row]) == (kind == Kind::equal) ? 1 : 0;
}

template <class From, class To>
void widen_rows(const void* in, void* out, std::size_t count) {
  const From* HWY_RESTRICT const from = static_cast<const From*>(in);
  To* HWY_RESTRICT const to = static_cast<To*>(out);
  for (std::size_t row = 0; row < count; ++row) to[row] = static_cast<To>(from[row]);
}

template <class To>
void widen_to(Type from, const void* in, void* out, std::size_t count) {
  switch (from) {
  case Type::byte: return widen_rows<std::uint8_t, To>(in, out, count);
  case Type::integer: return widen_rows<std::int32_t, To>(in, out, count);
  case Type::uint: return widen_rows<std::uint32_t, To>(in, out, count);
  default: return widen_rows<float, To>(in, out, count);
  }
}

inline bool uint_rows(const double* HWY_RESTRICT in, std::uint32_t* HWY_RESTRICT out, Mask* HWY_RESTRICT valid,
                      std::size_t count) {
  Mask overflows = 0;
  for (std::size_t row = 0; row < count; ++row) {
    const bool fits = (in[row] > -1) & (in[row] < 0x1p32);
    out[row] = static_cast<std::uint32_t>(fits ? in[row] : 0);
    overflows |= fits ? 0 : 1;
    valid[row] &= fits ? 1 : 0;
  }
  return overflows != 0;
}

template <class T>
void zero_rows(void* values, const Mask* HWY_RESTRICT valid, std::size_t count) {
  T* HWY_RESTRICT const bits = static_cast<T*>(values);
  for (std::size_t row = 0; row < count; ++row) bits[row] &= static_cast<T>(T{0} - valid[row]);
}

template <class T>
bool any_nan(const T* values, std::size_t count) {
  hwy::MakeUnsigned<T> found = 0;
  // One comparison looks at two values.
  const std::size_t half = (count + 1) / 2;
  const T* const upper = values + (count - half);
  for (std::size_t row = 0; row < half; ++row) found += __builtin_isunordered(values[row], upper[row]) ? 1 : 0;
  return found != 0;
}

} // namespace rql::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
