// if, coalesce, least and greatest: functions that choose one of their arguments, in the higher of their types.
#include <cmath>

#include <rql/function.hpp>

namespace {

template <class Generic>
auto for_values(Generic generic) {
  return rql::for_types<std::uint8_t, std::int32_t, std::uint32_t, rql::Rational, float, double, std::string_view>(
      generic);
}

template <class T>
using Values = rql::Input<std::optional<T>>;

/// Numbers and their NULLs are chosen apart. Each loop then runs in vectors, with no branch for noise to defeat.
template <class T>
void choose(rql::Output<std::optional<T>> out, auto takes_a, Values<T> a, Values<T> b) {
  const std::size_t rows = out.size();
  if constexpr (std::is_arithmetic_v<T>) {
    for (std::size_t i = 0; i < rows; ++i) {
      const T first = a.data()[i], second = b.data()[i];
      out.data()[i] = takes_a(i) ? first : second;
    }
    for (const bool of_a : {true, false})
      if (const std::uint8_t* const valid = (of_a ? a : b).valid())
        for (std::size_t i = 0; i < rows; ++i) out.valid()[i] &= valid[i] | std::uint8_t{takes_a(i) != of_a};
  } else {
    for (std::size_t i = 0; i < rows; ++i) out.set(i, takes_a(i) ? a[i] : b[i]);
  }
}

template <class Condition>
auto if_else() {
  return for_values([]<class T>(rql::Output<std::optional<T>> out, rql::Input<Condition> c, Values<T> a, Values<T> b) {
    choose<T>(out, [c](std::size_t i) { return c[i] != 0; }, a, b);
  });
}

template <class Condition>
auto if_only() {
  return for_values([]<class T>(Condition c, T a) { return c != 0 ? std::optional(a) : std::nullopt; });
}

template <class T>
bool is_less(T a, T b) {
  return a < b;
}

bool is_less(rql::Rational a, rql::Rational b) {
  return std::int64_t{a.numerator} * b.denominator < std::int64_t{b.numerator} * a.denominator;
}

/// A NaN wins from either side, as in numpy.minimum.
template <class T>
T either(T a, T b, bool prefers_b) {
  if constexpr (std::is_floating_point_v<T>) prefers_b |= std::isnan(b);
  return prefers_b ? b : a;
}

} // namespace

RQL_FUNCTION(if, rql::arguments("c, a, b = NULL"),
             rql::summary("a if c is true, b if it is false, and NULL if it is NULL."), rql::keeps_width(),
             if_else<std::int32_t>(), if_else<double>(), if_only<std::int32_t>(), if_only<double>())

RQL_FUNCTION(coalesce, rql::arguments("a, b"), rql::summary("a unless it is NULL, otherwise b."), rql::keeps_width(),
             for_values([]<class T>(std::optional<T> a, std::optional<T> b) { return a ? a : b; }))

RQL_FUNCTION(least, rql::arguments("a, b"), rql::summary("The smaller of two values."), rql::keeps_width(),
             for_values([]<class T>(T a, T b) { return either(a, b, is_less(b, a)); }))

RQL_FUNCTION(greatest, rql::arguments("a, b"), rql::summary("The larger of two values."), rql::keeps_width(),
             for_values([]<class T>(T a, T b) { return either(a, b, is_less(a, b)); }))
