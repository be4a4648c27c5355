// The values of one rank, and of the next, in every window of a long span of plain numbers. It does what a sliding
// merge does, with sorted arrays for summaries, and uses nothing but minima and maxima. The lanes are far-apart times.
//
// Each window of a piece of time is an end of one piece and a beginning of the next. Sorting those takes only
// insertion:
//
//     with x inserted, a[i] = min(max(a[i - 1], x), a[i])            counting from 1, with a[0] = -inf
//     the k-th of a and b together = the least max(a[i], b[k - i])
//
// If one part holds n of the window's w values, only its ranks from k - (w - n) to k can be the k-th of the whole. So
// just a band of each array is computed, which for a median is a quarter of the width on average.
#pragma once

#include <algorithm>
#include <vector>

#include "../common/lanes.hpp"

class RanksInLanes {
public:
  /// The rank is counted from 0.
  RanksInLanes(std::size_t width, std::size_t rank, bool needs_next)
      : width_(width), k_(rank + 1), highest_(k_ + (needs_next ? 1 : 0)), starts_(width + 1) {
    for (std::size_t n = 0, size = 0; n <= width; ++n) {
      starts_[n] = static_cast<std::ptrdiff_t>(size) - static_cast<std::ptrdiff_t>(lowest(n));
      size += std::min(n, highest_) - lowest(n) + 2;
      ends_.resize(size, {in_all_lanes(infinity)});
      if (lowest(n) == 0) ends_[starts_[n]].values = in_all_lanes(-infinity);
    }
  }

  static std::size_t bytes(std::size_t width) { return (width + 1) * (width / 4 + 4) * sizeof(Rank); }

  /// Calls `give(i, below, above)` for each window i of the `count`, which is at least the width, perhaps twice.
  /// Window i begins at x[i].
  void slide(const double* x, std::size_t count, const auto& give) {
    for (std::size_t first = 0; first < count; first += lane_count * width_) {
      std::size_t from[lane_count];
      for (std::size_t lane = 0; lane < lane_count; ++lane)
        from[lane] = std::min(first + lane * width_, count - width_);
      const auto at = [&](std::size_t i) {
        return Lanes{x[from[0] + i], x[from[1] + i], x[from[2] + i], x[from[3] + i]};
      };

      for (std::size_t n = 1; n <= width_; ++n) insert(at(width_ - n), n, end_of(n - 1), end_of(n));
      beginning_.assign(highest_ + 1, {in_all_lanes(infinity)});
      beginning_[0].values = in_all_lanes(-infinity);
      const Band beginning{beginning_.data(), 0};
      for (std::size_t n = 0; n < width_; ++n) {
        if (n > 0) insert(at(width_ + n - 1), n, beginning, beginning);
        const Lanes below = select(k_, n, end_of(width_ - n));
        const Lanes above = highest_ == k_ ? below : select(highest_, n, end_of(width_ - n));
        for (std::size_t lane = 0; lane < lane_count; ++lane) give(from[lane] + n, below[lane], above[lane]);
      }
    }
  }

private:
  struct alignas(32) Rank {
    Lanes values;
  };

  /// The ranks that matter of a sorted array, with room for an infinity after them.
  struct Band {
    Rank* ranks;
    std::ptrdiff_t start;
    Lanes& operator[](std::size_t rank) const { return ranks[start + static_cast<std::ptrdiff_t>(rank)].values; }
  };

  static Lanes least(Lanes a, Lanes b) { return a < b ? a : b; }
  static Lanes most(Lanes a, Lanes b) { return a > b ? a : b; }

  std::size_t lowest(std::size_t n) const { return k_ + n > width_ ? k_ + n - width_ : 0; }
  Band end_of(std::size_t n) { return {ends_.data(), starts_[n]}; }

  /// Makes an array of n values from one of n - 1, which may be the same.
  void insert(Lanes x, std::size_t n, Band from, Band to) const {
    const std::size_t first = std::max<std::size_t>(lowest(n), 1);
    Lanes before = from[first - 1];
#pragma GCC unroll 2
    for (std::size_t i = first, last = std::min(n, highest_); i <= last; ++i) {
      const Lanes here = from[i];
      to[i] = least(most(before, x), here);
      before = here;
    }
  }

  /// The k-th value of the beginning, which holds n, together with an end.
  Lanes select(std::size_t k, std::size_t n, Band end) const {
    const Rank* const beginning = beginning_.data();
    const std::size_t last = std::min(n, k);
    std::size_t i = k + n > width_ ? k + n - width_ : 0;
    Lanes even = most(beginning[last].values, end[k - last]);
    Lanes odd = even;
    for (; i < last; i += 2) {
      even = least(even, most(beginning[i].values, end[k - i]));
      odd = least(odd, most(beginning[i + 1].values, end[k - i - 1]));
    }
    return least(even, odd);
  }

  std::size_t width_;
  std::size_t k_;
  std::size_t highest_;
  /// The bands of all the ends of a piece, one after another, and where rank 0 of each would be.
  std::vector<Rank> ends_;
  std::vector<std::ptrdiff_t> starts_;
  std::vector<Rank> beginning_;
};
