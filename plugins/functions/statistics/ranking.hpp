// Two ways to follow the values of a given rank in a window. Each is told of values as they enter and leave, oldest
// first, and never of a NaN. `around(rank)` gives the value of that rank, counted from 0, and the next if there is one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "../common/lanes.hpp"

using Neighbours = std::pair<double, double>;

/// For a narrow window: a sorted array, padded with infinity, that is written anew for each row. That is more work than
/// a heap's, but it has no branch for the data to make unpredictable. The array runs down the first lane and then down
/// each of the others, so that the neighbours of a vector's values are in the vectors before and after it.
class SortedLanes {
public:
  explicit SortedLanes(std::size_t width) : sorted_((width + lane_count - 1) / lane_count, {in_all_lanes(infinity)}) {}

  /// One pass does for a value that leaves and the next that enters.
  void enter(double x) { replace(std::exchange(leaving_, infinity), x); }
  void leave(double x) {
    settle();
    leaving_ = x;
  }

  Neighbours around(std::size_t rank) {
    settle();
    if (rank != rank_) {
      rank_ = rank;
      places_ = {place_of(rank), place_of(std::min(rank + 1, sorted_.size() * lane_count - 1))};
    }
    return {at(places_.first), at(places_.second)};
  }

private:
  struct alignas(32) Row {
    Lanes values;
  };

  std::size_t place_of(std::size_t rank) const { return rank % sorted_.size() * lane_count + rank / sorted_.size(); }
  double at(std::size_t place) const { return sorted_[place / lane_count].values[place % lane_count]; }

  void settle() {
    if (leaving_ != infinity) enter(infinity);
  }

  /// Without `out`, rank i holds the old value of rank i if that is below `out`, and otherwise that of rank i + 1. With
  /// `in`, it holds `in` clamped between what ranks i - 1 and i then hold.
  void replace(double out, double in) {
    const Lanes outs = in_all_lanes(out);
    const Lanes ins = in_all_lanes(in);
    const auto clamped = [&](Lanes low, Lanes high) {
      const Lanes raised = low > ins ? low : ins;
      return raised < high ? raised : high;
    };
    Row* const rows = sorted_.data();
    const std::size_t last = sorted_.size() - 1;
    Lanes here = rows[0].values;
    const Lanes last_kept = rows[last].values < outs ? rows[last].values : Lanes{here[1], here[2], here[3], infinity};
    Lanes before{-infinity, last_kept[0], last_kept[1], last_kept[2]};
#pragma GCC unroll 4
    for (std::size_t i = 0; i < last; ++i) {
      const Lanes next = rows[i + 1].values;
      const Lanes kept = here < outs ? here : next;
      rows[i].values = clamped(before, kept);
      before = kept;
      here = next;
    }
    rows[last].values = clamped(before, last_kept);
  }

  std::vector<Row> sorted_;
  double leaving_ = infinity;
  /// The rank that was last asked for, and where it and the next are.
  std::size_t rank_ = std::numeric_limits<std::size_t>::max();
  std::pair<std::size_t, std::size_t> places_;
};

/// For a wide window: the values up to the rank in one heap and the rest in another, with the two nearest on top.
class TwoHeaps {
public:
  static constexpr std::size_t bytes_per_row = 48;

  explicit TwoHeaps(std::size_t width) : places_(width) {}

  void enter(double x) {
    const bool is_low = !heaps_[low].empty() && x < top(low);
    push(is_low ? low : high, {is_low ? -x : x, newest_});
    if (++newest_ == places_.size()) newest_ = 0;
  }

  void leave(double) {
    remove(places_[oldest_]);
    if (++oldest_ == places_.size()) oldest_ = 0;
  }

  Neighbours around(std::size_t rank) {
    while (heaps_[low].size() != rank + 1) {
      const Side from = heaps_[low].size() > rank ? low : high;
      const Item moved = heaps_[from].front();
      remove({from, 0});
      push(from == low ? high : low, {-moved.key, moved.arrival});
    }
    return {top(low), heaps_[high].empty() ? infinity : top(high)};
  }

private:
  enum Side : std::uint32_t { low, high };

  /// Both heaps have their least key on top, so the low one holds its values negated.
  struct Item {
    double key;
    std::size_t arrival;
  };

  struct Place {
    Side side;
    std::uint32_t position;
  };

  double top(Side side) const { return side == low ? -heaps_[low].front().key : heaps_[high].front().key; }

  void push(Side side, Item item) {
    heaps_[side].push_back(item);
    sift(side, heaps_[side].size() - 1, item);
  }

  void remove(Place place) {
    std::vector<Item>& heap = heaps_[place.side];
    const Item last = heap.back();
    heap.pop_back();
    if (place.position < heap.size()) sift(place.side, place.position, last);
  }

  /// Moves a hole up or down to where `item` belongs, and puts it there.
  void sift(Side side, std::size_t hole, Item item) {
    std::vector<Item>& heap = heaps_[side];
    const auto fill_hole = [&](Item with) {
      heap[hole] = with;
      places_[with.arrival] = {side, static_cast<std::uint32_t>(hole)};
    };
    for (; hole > 0 && item.key < heap[(hole - 1) / 2].key; hole = (hole - 1) / 2) fill_hole(heap[(hole - 1) / 2]);
    for (std::size_t child = 2 * hole + 1; child < heap.size(); hole = child, child = 2 * hole + 1) {
      child += std::size_t{heap[std::min(child + 1, heap.size() - 1)].key < heap[child].key};
      if (item.key <= heap[child].key) break;
      fill_hole(heap[child]);
    }
    fill_hole(item);
  }

  std::vector<Item> heaps_[2];
  /// A ring that says where each value of the window is, in order of arrival.
  std::vector<Place> places_;
  std::size_t oldest_ = 0;
  std::size_t newest_ = 0;
};
