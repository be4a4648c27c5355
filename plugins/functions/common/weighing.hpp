// Weighted sums of rows, which is the arithmetic of finite filters, resampling and matrices:
//
//     y[i] = the sum over k of weights[k] * row(k)[i]
//
// The lanes are results. So each sum is made in the order of the weights, in a vector of any width or in none.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "lanes.hpp"

/// How the rows overlap, if they do: row(k + rows) is row(k) + values.
struct Overlap {
  std::size_t rows = 0, values = 0;

  /// After how many rows they have moved on by so many lanes, or 0 if they never do.
  std::size_t lag(std::size_t lanes) const { return values != 0 && lanes % values == 0 ? lanes / values * rows : 0; }
};

/// g++ would repeat an ordinary load for each use of it.
template <class Vector>
Vector load_once(const double* from) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Vector lanes;
  };
  return reinterpret_cast<const volatile Unaligned*>(from)->lanes;
}

/// Adds to each vector of sums its products from row(k) + i on. With a lag, the odd vectors run so many weights behind
/// the even ones, where they need the same values. That halves the loads, which otherwise set the pace.
template <class Vector, std::size_t vectors>
void add_products(std::span<const double> weights, const auto& row, std::size_t i, std::size_t lag,
                  Vector (&sums)[vectors]) {
  const auto values = [&](std::size_t k, std::size_t v) { return load<Vector>(row(k) + i + v * lanes_in<Vector>); };
  const auto add = [&](std::size_t first, std::size_t end, std::size_t first_vector, std::size_t step) {
    for (std::size_t k = first; k < end; ++k)
      for (std::size_t v = first_vector; v < vectors; v += step) sums[v] += weights[k] * values(k, v);
  };
  const std::size_t size = weights.size();
  if constexpr (vectors >= 8) {
    if (lag != 0 && 4 * lag <= size) {
      add(0, lag, 0, 2);
      for (std::size_t k = lag; k < size; ++k)
        for (std::size_t v = 0; v < vectors; v += 2) {
          const auto shared = load_once<Vector>(row(k) + i + v * lanes_in<Vector>);
          sums[v] += weights[k] * shared, sums[v + 1] += weights[k - lag] * shared;
        }
      return add(size - lag, size, 1, 2);
    }
  }
  add(0, size, 0, 1);
}

/// Computes so many vectors of results at once, since each sum must wait for its last addition. The last of them
/// overlap those before. Does nothing, and says so, if there are too few results for that.
template <class Vector, std::size_t vectors>
bool weigh_in_steps(std::span<const double> weights, const auto& row, double* y, std::size_t count,
                    std::size_t lag = 0) {
  constexpr std::size_t lanes = lanes_in<Vector>, step = vectors * lanes;
  for (std::size_t next = 0; next < count && count >= step; next += step) {
    const std::size_t i = std::min(next, count - step);
    Vector sums[vectors] = {};
    add_products(weights, row, i, lag, sums);
    for (std::size_t v = 0; v < vectors; ++v) store(y + i + v * lanes, with_plain_nan(sums[v]));
  }
  return count >= step;
}

template <class Vector>
void weigh_in(std::span<const double> weights, const auto& row, Overlap overlap, double* y, std::size_t count) {
  weigh_in_steps<Vector, 8>(weights, row, y, count, overlap.lag(lanes_in<Vector>)) ||
      weigh_in_steps<Vector, 4>(weights, row, y, count) || weigh_in_steps<Lanes, 1>(weights, row, y, count) ||
      weigh_in_steps<double, 1>(weights, row, y, count);
}

/// Row k begins at `rows + k * stride`. No row overlaps y.
[[gnu::noinline]] inline void weigh_rows(std::span<const double> weights, const double* rows, std::size_t stride,
                                         double* y, std::size_t count) {
  in_widest_lanes([=]<class Vector>() {
    weigh_in<Vector>(weights, [=](std::size_t k) { return rows + k * stride; }, {1, stride}, y, count);
  });
}

/// For results that lie a step apart in the input, as do the values that they take for one weight. The input is dealt
/// out to a row for each remainder of that step, where those values lie side by side.
class DealtInput {
public:
  /// There are `size` records of so many slots. The first result reads none from `reach` on.
  void deal(const double* x, std::size_t size, std::size_t slots, std::size_t step, std::size_t reach) {
    starts_.resize(reach);
    overlap_ = {step, slots};
    const std::size_t rows = std::min(step, reach), row_size = (size / step + 1) * slots;
    dealt_.resize(step > 1 ? rows * row_size : 0);
    for (std::size_t row = 0; row < rows; ++row) {
      const double* start = step > 1 ? &dealt_[row * row_size] : x;
      for (std::size_t k = row; k < reach; k += step, start += slots) starts_[k] = start;
      for (std::size_t slot = 0; slot < slots && step > 1; ++slot)
        for (std::size_t at = row, to = row * row_size + slot; at < size; at += step, to += slots)
          dealt_[to] = x[at * slots + slot];
    }
  }

  /// The first result reads from the record `first` on. The count is that of values.
  [[gnu::noinline]] void weigh(std::span<const double> weights, std::size_t first, double* y, std::size_t count) const {
    in_widest_lanes([=, starts = starts_.data() + first, overlap = overlap_]<class Vector>() {
      weigh_in<Vector>(weights, [=](std::size_t k) { return starts[k]; }, overlap, y, count);
    });
  }

private:
  std::vector<double> dealt_;
  std::vector<const double*> starts_;
  Overlap overlap_;
};
