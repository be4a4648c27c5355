// previous, diff and ffill: recurrences that remember one value, in its own type.
#include <string>

#include <rql/convert.hpp>
#include <rql/recurrence.hpp>

#include "../common/exact.hpp"

namespace {

template <class T>
struct Previous {
  std::optional<T> step(T x) { return std::exchange(last, std::move(x)); }

  std::optional<T> last;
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
  auto step(T x) {
    const std::optional<T> before = std::exchange(last, x);
    return before ? difference(x, *before) : std::nullopt;
  }

  std::optional<T> last;
};

template <class T>
struct ForwardFill {
  const std::optional<T>& step(std::optional<T> x) { return x ? newest = std::move(x) : newest; }

  std::optional<T> newest;
};

} // namespace

RQL_RECURRENCE(previous, Previous, rql::overloads<Previous<std::string>>(), rql::keeps_width(), rql::arguments("x"),
               rql::summary("The last earlier value that was not NULL."))

RQL_RECURRENCE(diff, Difference, rql::arguments("x"), rql::summary("x minus the last earlier value that was not NULL."))

RQL_RECURRENCE(ffill, ForwardFill, rql::overloads<ForwardFill<std::string>>(), rql::keeps_width(), rql::arguments("x"),
               rql::summary("The newest value that is not NULL."))
