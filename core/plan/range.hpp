// Ranges of record indices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace rql::plan {

/// The length, or the end, of what never runs out.
inline constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max();

/// The indices from `first` up to, but without, `end`.
struct Range {
  std::int64_t first = 0;
  std::int64_t end = 0;

  bool empty() const { return end <= first; }
  std::int64_t size() const { return empty() ? 0 : end - first; }

  friend bool operator==(const Range&, const Range&) = default;
};

/// The least range that holds both.
inline Range hull(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.first, b.first), std::max(a.end, b.end)};
}

} // namespace rql::plan
