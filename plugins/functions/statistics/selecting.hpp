// Finding the values of several ranks at once, by Hoare's selection: only the parts that hold a wanted rank are split
// further. A split has no branch that depends on the values, since no processor could predict one.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

/// Moves the values that pass the test to the front, and gives their end.
inline double* split(double* first, double* last, auto passes) {
  double* end = first;
  for (; first != last; ++first) {
    const double value = std::exchange(*first, *end);
    *end = value;
    end += passes(value);
  }
  return end;
}

/// Puts into each of the places, which are in order, the value that sorting would put there. There is no NaN.
inline void select_places(double* first, double* last, std::span<double* const> places, int splits_left) {
  constexpr std::ptrdiff_t few = 8;
  while (!places.empty()) {
    // Sorting also bounds the time for values that defeat the choice of pivots.
    if (last - first <= few || splits_left-- == 0) return std::sort(first, last);
    const std::ptrdiff_t quarter = (last - first) / 4;
    const double a = first[quarter], b = first[2 * quarter];
    const double pivot = std::clamp(first[3 * quarter], std::min(a, b), std::max(a, b));
    double* middle = split(first, last, [=](double value) { return value < pivot; });
    // If the pivot is the least, the values that equal it are set aside. They need no more sorting.
    const bool is_least = middle == first;
    if (is_least) middle = split(first, last, [=](double value) { return value <= pivot; });
    const auto before = static_cast<std::size_t>(std::ranges::lower_bound(places, middle) - places.begin());
    if (!is_least) select_places(first, middle, places.first(before), splits_left);
    places = places.subspan(before);
    first = middle;
  }
}

inline void select_places(std::span<double> values, std::span<double* const> places) {
  select_places(values.data(), values.data() + values.size(), places,
                3 * static_cast<int>(std::bit_width(values.size())));
}
