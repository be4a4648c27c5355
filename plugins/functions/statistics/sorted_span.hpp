// The values of any rank in every window of a long span, at a cost for each that hardly depends on the width.
//
// The whole span is sorted once. A window is then a set of places in that order, with a bit for each, and moving it
// on sets one bit and clears another. A cut through the order follows the wanted rank, and so moves by about one member
// of the window at a time.
//
//     sorted values     1  2  3  5  6  7  8  9
//     in the window     *     *  * |      *  *         Three lie below the cut, so the next has the rank 3.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "../common/history.hpp"
#include "../common/lanes.hpp"

/// A window of a SortedSpan, which is empty at first. It is small, so that it can be kept in registers.
class RankedWindow {
public:
  static constexpr std::size_t word = 64;

  RankedWindow(const double* sorted, const std::uint32_t* places, std::uint64_t* members)
      : sorted_(sorted), places_(places), members_(members) {}

  /// Rows are counted from the first of the span.
  void enter(std::size_t row) { below_ += flip(places_[row]); }
  void leave(std::size_t row) { below_ -= flip(places_[row]); }

  /// The value of that rank in the window, counted from 0.
  double at_rank(std::size_t rank) {
    if (below_ > rank) {
      for (; below_ > rank; --below_) cut_ = member_before(cut_);
    } else {
      for (cut_ = member_from(cut_); below_ < rank; ++below_) cut_ = member_from(cut_ + 1);
    }
    return sorted_[cut_];
  }
  /// That of the rank after the one that was last asked for, which must exist.
  double next() const { return sorted_[member_from(cut_ + 1)]; }

private:
  /// Gives 1 if the place is below the cut.
  std::size_t flip(std::size_t place) {
    members_[place / word] ^= std::uint64_t{1} << place % word;
    return place < cut_ ? 1 : 0;
  }

  std::size_t member_from(std::size_t place) const {
    std::uint64_t bits = members_[place / word] >> place % word;
    while (bits == 0) bits = members_[(place = (place | (word - 1)) + 1) / word];
    return place + static_cast<std::size_t>(std::countr_zero(bits));
  }

  std::size_t member_before(std::size_t place) const {
    --place;
    std::uint64_t bits = members_[place / word] << (word - 1 - place % word);
    while (bits == 0) bits = members_[(place = (place & ~(word - 1)) - 1) / word];
    return place - static_cast<std::size_t>(std::countl_zero(bits));
  }

  const double* sorted_;
  const std::uint32_t* places_;
  std::uint64_t* members_;
  /// The first place above the cut, and how many members lie below it.
  std::size_t cut_ = 0, below_ = 0;
};

class SortedSpan {
public:
  static constexpr std::size_t bytes_per_row = 32;

  /// Rows that are NULL or NaN have no place, and must not enter the window.
  RankedWindow sort(const History& rows, std::int64_t first, std::size_t count) {
    const double* const x = &rows[first];
    order_.resize(count);
    std::size_t size = 0;
    double least = infinity, most = -infinity;
    const bool is_plain = rows.is_plain_from(first);
    for (std::size_t row = 0; row < count; ++row) {
      if (!is_plain && (!rows.has_value(first + static_cast<std::int64_t>(row)) || std::isnan(x[row]))) continue;
      order_[size++].row = static_cast<std::uint32_t>(row);
      least = std::min(least, x[row]), most = std::max(most, x[row]);
    }
    order_.resize(size);
    sort_by_keys(x, least, most);

    sorted_.resize(size);
    places_.resize(count);
    for (std::size_t place = 0; place < size; ++place) sorted_[place] = x[order_[place].row];
    settle_ties(x);
    for (std::uint32_t place = 0; place < size; ++place) places_[order_[place].row] = place;
    members_.assign(size / RankedWindow::word + 1, 0);
    return {sorted_.data(), places_.data(), members_.data()};
  }

private:
  static constexpr int most_digit_bits = 11;

  struct Item {
    std::uint32_t key, row;
  };

  /// A key is where a value lies between the least and the most, to two digits. That takes two rounds of a radix sort.
  /// There are far more keys than values, so few share one, unless they are equal or an outlier crowds them together.
  void sort_by_keys(const double* x, double least, double most) {
    const int bits = std::min(static_cast<int>(std::bit_width(order_.size())) / 2 + 4, most_digit_bits);
    const std::uint32_t digits = 1U << bits;
    const double scale = (digits * digits - 1) / (most - least);
    const bool can_scale = std::isnormal(scale);
    std::array<std::uint32_t, 1 << most_digit_bits> low, high;
    std::fill_n(low.begin(), digits, 0), std::fill_n(high.begin(), digits, 0);
    for (Item& item : order_) {
      item.key = can_scale ? static_cast<std::uint32_t>((x[item.row] - least) * scale) : 0;
      ++low[item.key & (digits - 1)], ++high[item.key >> bits];
    }
    std::exclusive_scan(low.begin(), low.begin() + digits, low.begin(), 0U);
    std::exclusive_scan(high.begin(), high.begin() + digits, high.begin(), 0U);
    spare_.resize(order_.size());
    for (const Item item : order_) spare_[low[item.key & (digits - 1)]++] = item;
    for (const Item item : spare_) order_[high[item.key >> bits]++] = item;
  }

  /// Values can be out of order only among those of one key.
  void settle_ties(const double* x) {
    for (auto at = sorted_.begin(); (at = std::is_sorted_until(at, sorted_.end())) != sorted_.end();) {
      auto first = order_.begin() + (at - sorted_.begin()), end = first;
      while (first != order_.begin() && first[-1].key == end->key) --first;
      while (end != order_.end() && end->key == first->key) ++end;
      std::sort(first, end, [x](Item a, Item b) { return x[a.row] < x[b.row]; });
      at = std::transform(first, end, sorted_.begin() + (first - order_.begin()),
                          [x](Item item) { return x[item.row]; });
    }
  }

  std::vector<Item> order_, spare_;
  std::vector<double> sorted_;
  /// Of each row in that order.
  std::vector<std::uint32_t> places_;
  std::vector<std::uint64_t> members_;
};
