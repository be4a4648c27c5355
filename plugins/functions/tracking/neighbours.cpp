// previous, diff and ffill: recurrences that remember one value, in its own type.
#include <string>

#include <rql/convert.hpp>
#include <rql/recurrence.hpp>

#include "../common/exact.hpp"

namespace {

template <class T>
struct Previous {
  std::optional<T> step(T x) {
    T before = std::exchange(last, std::move(x));
    if (!std::exchange(has_last, true)) return std::nullopt;
    return before;
  }

  T last{};
  bool has_last = false;
};

/// As the language subtracts: two BYTEs give an INTEGER, and an exact result that does not fit is NULL.
template <class T>
auto difference(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::optional(a - b);
  } else if constexpr (std::is_integral_v<T>) {
    return rql::convert<decltype(a - b)>(std::int64_t{a} - std::int64_t{b});
  } else {
    return narrowed(widened(a) - widened(b));
  }
}

template <class T>
struct Difference {
  decltype(difference(T{}, T{})) step(T x) {
    const T before = std::exchange(last, x);
    if (!std::exchange(has_last, true)) return std::nullopt;
    return difference(x, before);
  }

  T last{};
  bool has_last = false;
};

template <class T>
struct ForwardFill {
  std::optional<T> step(std::optional<T> x) {
    if (x) newest = std::move(*x);
    has_value |= x.has_value();
    if (!has_value) return std::nullopt;
    return newest;
  }

  T newest{};
  bool has_value = false;
};

} // namespace

RQL_RECURRENCE(previous, Previous, rql::overloads<Previous<std::string>>(), rql::keeps_width(), rql::arguments("x"),
               rql::summary("The last earlier value that was not NULL."))

RQL_RECURRENCE(diff, Difference, rql::arguments("x"), rql::summary("x minus the last earlier value that was not NULL."))

RQL_RECURRENCE(ffill, ForwardFill, rql::overloads<ForwardFill<std::string>>(), rql::keeps_width(), rql::arguments("x"),
               rql::summary("The newest value that is not NULL."))
