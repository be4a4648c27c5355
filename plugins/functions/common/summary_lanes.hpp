// What the sliding windows and the blocks of summaries.hpp share: rows, summaries and results, four at a time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include <rql/aggregate.hpp>

#include "lanes.hpp"

using Results = rql::Output<std::optional<double>>;

struct alignas(32) Outcome {
  Lanes value;
  Mask exists;
};

/// A row in each lane. The count is 1 if it has all its values. Otherwise it is 0, and so are they.
template <std::size_t arguments>
struct alignas(32) Entry {
  static constexpr std::size_t arity = arguments;
  Lanes x[arguments];
  Lanes count;
};

/// The values of a batch, by their place in it.
template <std::size_t arguments>
struct Operands {
  bool has_nulls(std::size_t first, std::size_t end) const {
    return std::ranges::any_of(valid, [&](const std::uint8_t* marks) { return has_null(marks, first, end); });
  }

  /// Four from this place on. Knowing that there are no NULLs saves much of a summary's arithmetic, and changes none
  /// of its bits.
  template <bool has_gaps>
  Entry<arguments> four(std::size_t at) const {
    std::uint32_t marks = ~0U;
    for (std::size_t k = 0; has_gaps && k < arguments; ++k) {
      std::uint32_t own = ~0U;
      if (valid[k] != nullptr) std::memcpy(&own, valid[k] + at, sizeof own);
      marks &= own;
    }
    static_assert(std::endian::native == std::endian::little);
    const Mask exists = ((Mask{} + marks) & Mask{1, 1 << 8, 1 << 16, 1 << 24}) != 0;
    Entry<arguments> entry;
    for (std::size_t k = 0; k < arguments; ++k) entry.x[k] = exists ? load(values[k] + at) : Lanes{};
    entry.count = exists ? in_all_lanes(1) : Lanes{};
    return entry;
  }

  /// Fewer, in the lanes from `lane` on. The others are NULL.
  Entry<arguments> some(std::size_t at, std::size_t count, std::size_t lane = 0) const {
    const auto spread = [&](auto value) {
      const auto of = [&](std::size_t i) -> double {
        return i - lane < count && has(at + i - lane) ? value(at + i - lane) : 0;
      };
      return Lanes{of(0), of(1), of(2), of(3)};
    };
    Entry<arguments> entry;
    for (std::size_t k = 0; k < arguments; ++k) entry.x[k] = spread([&](std::size_t i) { return values[k][i]; });
    entry.count = spread([](std::size_t) { return 1.0; });
    return entry;
  }

  /// Four that lie so far apart.
  Entry<arguments> apart(std::size_t at, std::size_t stride, bool has_gaps) const {
    const auto spread = [&](auto of) {
      return Lanes{of(at), of(at + stride), of(at + 2 * stride), of(at + 3 * stride)};
    };
    Entry<arguments> entry;
    entry.count = has_gaps ? spread([&](std::size_t i) { return has(i) ? 1.0 : 0.0; }) : in_all_lanes(1);
    for (std::size_t k = 0; k < arguments; ++k)
      entry.x[k] = entry.count != 0 ? spread([&](std::size_t i) { return values[k][i]; }) : Lanes{};
    return entry;
  }

  bool has(std::size_t at) const {
    bool all = true;
    for (const std::uint8_t* const marks : valid) all &= marks == nullptr || marks[at] != 0;
    return all;
  }

  std::array<const double*, arguments> values;
  std::array<const std::uint8_t*, arguments> valid;
  std::size_t size;
};

/// The members of a summary.
template <class Summary>
struct alignas(32) Members {
  Lanes all[sizeof(Summary) / sizeof(Lanes)];
};

/// An assignment, a whole vector at a time. g++ would copy a struct in halves, and reading one back would then stall.
template <class Summary>
void assign(Summary& to, const Summary& from) {
  const auto members = std::bit_cast<Members<Summary>>(from);
#pragma GCC unroll 8
  for (std::size_t k = 0; k < sizeof(Summary) / sizeof(Lanes); ++k) reinterpret_cast<Lanes*>(&to)[k] = members.all[k];
}

/// Sets so many consecutive results, from the first lanes.
inline void deliver(const Outcome& outcome, std::size_t lanes, Results out, std::size_t to) {
  if (lanes == lane_count && all_of(outcome.exists)) return store(out.data() + to, outcome.value);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    out.data()[to + lane] = outcome.value[lane];
    out.valid()[to + lane] = outcome.exists[lane] != 0;
  }
}
