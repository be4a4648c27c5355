// previous, diff and ffill: recurrences that remember one value, in its own type.
#include <algorithm>
#include <string>
#include <vector>

#include <rql/convert.hpp>
#include <rql/recurrence.hpp>

#include "../common/exact.hpp"
#include "../common/lanes.hpp"

namespace {

/// As the language subtracts: two BYTEs give an INTEGER, and an exact result that does not fit is NULL.
template <class T>
auto difference(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a - b;
  } else if constexpr (std::is_integral_v<T>) {
    return rql::convert<decltype(a - b)>(std::int64_t{a} - std::int64_t{b});
  } else {
    return narrowed(widened(a) - widened(b));
  }
}

enum class Use { previous, difference, fill };

/// Within a run of values that are not NULL, the one before is simply a row back, so the loop runs in vectors. Only
/// the first row of a run needs the memory, and only its last is remembered.
template <class T, Use use, class Result = T>
class Remembering {
  using Rows = rql::Input<std::optional<T>>;
  using Results = rql::Output<std::optional<Result>>;
  static constexpr bool is_plain = std::is_arithmetic_v<T>;

public:
  explicit Remembering(rql::Settings settings) {
    if (is_plain) settings.takes_all_slots(sizeof(std::optional<T>));
    if (use != Use::fill) settings.skips_nulls();
    // Only a floating result may state this.
    if (std::is_floating_point_v<Result>) settings.state({.fading = 1});
  }

  void start(std::size_t slots) { last_.resize(slots); }

  [[gnu::noinline]] void step(Results out, Rows in) {
    if constexpr (is_plain) {
      in_four_lanes([&] { step_runs(out, in); });
    } else {
      for (std::size_t i = 0; i < in.size(); ++i) step_one(out, in, i, last_[0]);
    }
  }

private:
  static auto result(const T& x, const T& before) {
    if constexpr (use == Use::difference) {
      return difference(x, before);
    } else {
      return use == Use::fill ? x : before;
    }
  }

  static void step_one(const Results& out, const Rows& in, std::size_t i, std::optional<T>& last) {
    std::optional<T> x = in[i];
    if constexpr (use == Use::fill) {
      out.set(i, x ? x : last);
    } else if (x && last) {
      out.set(i, result(*x, *last));
    } else {
      out.set(i, std::nullopt);
    }
    if (x) last = std::move(x);
  }

  /// Gives the results for the whole rows of NULLs that begin at `first`, and tells where those end.
  std::size_t pass_nulls(const Results& out, const Rows& in, std::size_t first) const {
    const std::size_t slots = last_.size();
    const std::size_t value = next_value(in.valid(), first, in.size());
    if (value - first < slots) return first;
    const std::size_t end = slots == 1 ? value : value - value % slots;
    if (use == Use::fill && slots > 1) {
      for (std::size_t row = first; row < end; row += slots)
        for (std::size_t slot = 0; slot < slots; ++slot) out.set(row + slot, last_[slot]);
    } else {
      const bool repeats = use == Use::fill && last_[0];
      std::fill(out.data() + first, out.data() + end, repeats ? *last_[0] : Result{});
      std::fill(out.valid() + first, out.valid() + end, repeats);
    }
    return end;
  }

  void step_runs(Results out, Rows in) {
    const std::size_t slots = last_.size();
    const T* const x = in.data();
    for (std::size_t row = 0; row < in.size();) {
      if (row = pass_nulls(out, in, row); row == in.size()) break;
      const std::size_t gap = next_null(in.valid(), row, in.size());
      const std::size_t end = std::max(slots == 1 ? gap : gap - gap % slots, row + slots);
      for (std::size_t slot = 0; slot < slots; ++slot) step_one(out, in, row + slot, last_[slot]);
      for (std::size_t i = row + slots; i < end; ++i) {
        if constexpr (std::is_arithmetic_v<decltype(result(T{}, T{}))>) {
          out.data()[i] = result(x[i], x[i - slots]);
        } else {
          out.set(i, result(x[i], x[i - slots]));
        }
      }
      for (std::size_t slot = 0; slot < slots && end > row + slots; ++slot) last_[slot] = x[end - slots + slot];
      row = end;
    }
  }

  std::vector<std::optional<T>> last_;
};

template <class T>
using Previous = Remembering<T, Use::previous>;
template <class T>
using Difference =
    Remembering<T, Use::difference, std::conditional_t<std::is_same_v<T, std::uint8_t>, std::int32_t, T>>;
template <class T>
using ForwardFill = Remembering<T, Use::fill>;

} // namespace

RQL_RECURRENCE(previous, Previous, rql::overloads<Previous<std::string>>(), rql::keeps_width(), rql::arguments("x"),
               rql::summary("The last earlier value that was not NULL."))

RQL_RECURRENCE(diff, Difference, rql::arguments("x"), rql::summary("x minus the last earlier value that was not NULL."))

RQL_RECURRENCE(ffill, ForwardFill, rql::overloads<ForwardFill<std::string>>(), rql::keeps_width(), rql::arguments("x"),
               rql::summary("The newest value that is not NULL."))
