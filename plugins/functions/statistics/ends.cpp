// count, first and last: aggregates of any type.
#include <string>

#include <rql/aggregate.hpp>

namespace {

/// Taking a std::optional, it sees NULLs too, so that a window of nothing else gives 0.
template <class T>
struct Count {
  std::int32_t values;
  static Count of(std::optional<T> x) { return {x.has_value()}; }
  Count merge(Count newer) const { return {values + newer.values}; }
  std::int32_t result() const { return values; }
};

template <class T>
struct First {
  T value;
  static First of(T x) { return {std::move(x)}; }
  First merge(const First&) const { return *this; }
  T result() const { return value; }
};

template <class T>
struct Last {
  T value;
  static Last of(T x) { return {std::move(x)}; }
  Last merge(const Last& newer) const { return newer; }
  T result() const { return value; }
};

} // namespace

RQL_AGGREGATE(count, Count<double>, rql::overloads<Count<std::string_view>>(), rql::arguments("x : w"),
              rql::summary("How many values are not NULL."))

RQL_AGGREGATE(first, First, rql::overloads<First<std::string>>(), rql::keeps_width(), rql::arguments("x : w"),
              rql::summary("The oldest value that is not NULL."))

RQL_AGGREGATE(last, Last, rql::overloads<Last<std::string>>(), rql::keeps_width(), rql::arguments("x : w"),
              rql::summary("The newest value that is not NULL."))
