// Finding the values of several ranks at once, by Hoare's selection: only the parts that hold a wanted rank are split
// further. A split goes from one array into another. It has no branch that depends on the values, since no processor
// could predict one, and reads nothing that it has just written.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "../common/lanes.hpp"

class RankFinder {
public:
  struct Wanted {
    std::size_t rank;
    double* result;
  };

  /// The ranks are in order, and counted from 0. There is no NaN.
  [[gnu::noinline]] void find(std::span<const double> values, std::span<const Wanted> wanted) {
    for (std::vector<double>& each : arrays_) each.resize(std::max(each.size(), values.size()));
    parts_.push_back({values.data(), 0, values.size(), wanted, 3 * static_cast<int>(std::bit_width(values.size()))});
    in_four_lanes([&] {
      while (!parts_.empty()) {
        const Part part = parts_.back();
        parts_.pop_back();
        narrow_down(part);
      }
    });
  }

private:
  static constexpr std::size_t few = 16;

  /// The values from `first` to `end` of an array are those of the ranks from `first` to `end`.
  struct Part {
    const double* array;
    std::size_t first, end;
    std::span<const Wanted> wanted;
    int splits_left;
  };

  void narrow_down(Part part) {
    while (!part.wanted.empty()) {
      const std::size_t size = part.end - part.first;
      const double* const from = part.array + part.first;
      if (size <= few) {
        for (const Wanted& each : part.wanted) *each.result = of_few(from, size, 1, each.rank - part.first);
        return;
      }
      double* const array = arrays_[part.array == arrays_[0].data() ? 1 : 0].data();
      double* const to = array + part.first;
      // Sorting bounds the time for values that defeat the choice of pivots.
      if (part.splits_left-- == 0) {
        std::sort(to, std::copy_n(from, size, to));
        for (const Wanted& each : part.wanted) *each.result = array[each.rank];
        return;
      }
      const double pivot = pivot_for(from, size, part.wanted[part.wanted.size() / 2].rank - part.first);
      std::size_t count = split(from, size, to, [=](double value) { return value < pivot; });
      // If the pivot is the least, the values that equal it are set aside. They need no more sorting.
      const bool is_least = count == 0;
      if (is_least) count = split(from, size, to, [=](double value) { return value <= pivot; });

      const std::size_t middle = part.first + count;
      const std::span low(part.wanted.begin(), std::ranges::lower_bound(part.wanted, middle, {}, &Wanted::rank));
      if (is_least) {
        for (const Wanted& each : low) *each.result = pivot;
      } else if (!low.empty()) {
        parts_.push_back({array, part.first, middle, low, part.splits_left});
      }
      part = {array, middle, part.end, part.wanted.subspan(low.size()), part.splits_left};
    }
  }

  /// The value of a sample that lies a little beyond the rank, seen from the nearer end. The larger part is then
  /// likely to be dropped, and the next split cuts the rest off from the other side.
  static double pivot_for(const double* values, std::size_t size, std::size_t rank) {
    const std::size_t stride = size / few, expected = std::min(rank / stride, few - 1);
    return of_few(values, few, stride, expected < few / 2 ? expected + 1 : expected - 1);
  }

  /// The wanted value is the greatest of those that have at most `rank` others below them.
  static double of_few(const double* values, std::size_t size, std::size_t stride, std::size_t rank) {
    alignas(32) std::array<double, few> all;
    all.fill(infinity);
    for (std::size_t i = 0; i < size; ++i) all[i] = values[i * stride];
    Mask minus_below[few / lane_count] = {};
    for (std::size_t i = 0; i < size; ++i)
      for (std::size_t v = 0; v < few / lane_count; ++v)
        minus_below[v] += in_all_lanes(all[i]) < load(&all[v * lane_count]);
    Lanes best = in_all_lanes(-infinity);
    for (std::size_t v = 0; v < few / lane_count; ++v) {
      const Lanes own = load(&all[v * lane_count]);
      best = ((minus_below[v] >= -static_cast<std::int64_t>(rank)) & (own > best)) ? own : best;
    }
    return std::max(std::max(best[0], best[1]), std::max(best[2], best[3]));
  }

  /// Puts the values that pass the test first, and gives their number. Each is written at both ends of the space that
  /// is left, and kept at one.
  static std::size_t split(const double* from, std::size_t size, double* to, auto passes) {
    std::size_t passed = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < size; ++i) {
      const double value = from[i];
      to[passed] = to[size - 1 - i + passed] = value;
      passed += static_cast<std::size_t>(passes(value));
    }
    return passed;
  }

  std::array<std::vector<double>, 2> arrays_;
  std::vector<Part> parts_;
};
