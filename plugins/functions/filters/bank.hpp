// Cascades for the slots of a wide column, a slot to each lane. Each slot gets the bits that a Cascade would give.
#pragma once

#include <array>
#include <span>

#include "cascade.hpp"

template <class Vector>
class Bank {
  using Flags = MaskOf<Vector>;
  static constexpr std::size_t lanes = lanes_in<Vector>;

public:
  static constexpr std::size_t bytes_for_a_slot(std::size_t sections) { return (sections + 1) * sizeof(Section); }

  /// `sections` has a cascade of `depth` sections for each slot, or one for all. There are two slots at least, and with
  /// more than four lanes no fewer than those.
  Bank(const std::vector<Section>& sections, std::size_t depth, std::size_t slots) : slots_(slots), depth_(depth) {
    for (std::size_t group = 0; group * lanes < slots; ++group) {
      until_check_.emplace_back().fill(values_between_checks);
      for (std::size_t k = 0; k < depth; ++k) {
        Biquad<Vector>& all = sections_.emplace_back();
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          const Section& one = sections[(slot_of(group, lane) * depth + k) % sections.size()];
          all.b0[lane] = one.b0, all.b1[lane] = one.b1, all.b2[lane] = one.b2;
          all.a1[lane] = one.a1, all.a2[lane] = one.a2;
        }
      }
    }
  }

  [[gnu::noinline]] void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    in_lanes_of<Vector>([&] { run_tiles(out, in); });
  }

  /// In place, for a bank of as many slots as lanes. The values must be finite.
  [[gnu::noinline]] void filter(double* values, std::size_t rows) {
    in_lanes_of<Vector>([=, this] {
      for (std::size_t row = 0; row < rows; row += tile_rows)
        filter<false>(0, values + row * lanes, nullptr, std::min(tile_rows, rows - row));
    });
  }

  void restart() {
    for (auto& each : until_check_) each.fill(values_between_checks);
    for (Biquad<Vector>& each : sections_) each.remember({});
  }

  /// What step() does, in the caller's instruction set. A tile of a few rows and one group of slots is copied aside,
  /// goes through all sections there, and is copied back.
  void run_tiles(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    Tile tile;
    for (std::size_t first = 0; first < in.size(); first += tile_rows * slots_) {
      const std::size_t rows = std::min(tile_rows, (in.size() - first) / slots_);
      for (std::size_t group = 0; group < until_check_.size(); ++group) {
        const std::size_t at = first + slot_of(group, 0);
        const bool is_plain = fetch(in.data() + at, rows, tile);
        const std::uint8_t* const valid = in.valid() != nullptr ? in.valid() + at : nullptr;
        if (is_plain && !has_gap(valid, rows)) {
          filter<false>(group, tile.values, nullptr, rows);
        } else {
          mark_gaps(valid, out.valid() + at, rows, tile);
          filter<true>(group, tile.values, tile.exists, rows);
        }
        put(tile, rows, out.data() + at);
      }
    }
  }

private:
  static constexpr std::size_t tile_rows = 32;

  struct alignas(sizeof(Vector)) Tile {
    double values[tile_rows * lanes];
    /// Only if there are gaps.
    Flags exists[tile_rows];
  };

  /// No lane is idle: the last group overlaps the one before it, or repeats the last slot if there are too few.
  std::size_t slot_of(std::size_t group, std::size_t lane) const {
    return slots_ < lanes ? std::min(lane, slots_ - 1) : std::min(group * lanes, slots_ - lanes) + lane;
  }

  bool is_full() const { return lanes > lane_count || slots_ >= lanes; }

  /// Says whether all the values are finite.
  bool fetch(const double* from, std::size_t rows, Tile& tile) const {
    const std::size_t slots = slots_;
    Flags is_plain = Vector{} == Vector{};
    for (std::size_t row = 0; row < rows; ++row, from += slots) {
      const Vector x = is_full() ? load<Vector>(from) : Vector{from[0], from[1], from[slots - 1], from[slots - 1]};
      store(&tile.values[row * lanes], x + 0.0);
      is_plain &= x * 0 == 0;
    }
    return all_of(is_plain);
  }

  void put(const Tile& tile, std::size_t rows, double* to) const {
    const std::size_t slots = slots_;
    for (std::size_t row = 0; row < rows; ++row, to += slots) {
      const Vector y = load<Vector>(&tile.values[row * lanes]);
      if (is_full()) {
        store(to, y);
      } else {
        to[0] = y[0], to[1] = y[1], to[slots - 1] = y[2];
      }
    }
  }

  bool has_gap(const std::uint8_t* valid, std::size_t rows) const {
    if (valid == nullptr || !is_full()) return has_null(valid, 0, rows * slots_);
    using Marks = std::conditional_t<lanes == sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;
    constexpr auto all_values = static_cast<Marks>(0x0101010101010101);
    Marks all = all_values;
    for (std::size_t row = 0; row < rows; ++row) {
      Marks of_row = 0;
      std::memcpy(&of_row, valid + row * slots_, sizeof of_row);
      all &= of_row;
    }
    return all != all_values;
  }

  void mark_gaps(const std::uint8_t* valid, std::uint8_t* valid_results, std::size_t rows, Tile& tile) const {
    for (std::size_t row = 0; row < rows; ++row) {
      Flags exists = load<Vector>(&tile.values[row * lanes]) * 0 == 0;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const std::size_t at = row * slots_ + slot_of(0, lane);
        if (valid != nullptr) exists[lane] &= -std::int64_t{valid[at]};
        valid_results[at] = exists[lane] != 0;
      }
      tile.exists[row] = exists;
    }
  }

  /// Each lane looks for silence after the same values as a Cascade does, which does not count the gaps.
  template <bool has_gaps>
  void filter(std::size_t group, double* values, const Flags* exists, std::size_t rows) {
    Biquad<Vector>* const sections = sections_.data() + group * depth_;
    std::array<std::size_t, lanes>& until_check = until_check_[group];
    for (std::size_t first = 0, end = 0; first < rows; first = end) {
      end = std::min(rows, first + std::ranges::min(until_check));
      std::size_t k = 0;
      for (; k + 2 <= depth_; k += 2) run<has_gaps, true>(sections + k, values, exists, first, end);
      if (k < depth_) run<has_gaps, false>(sections + k, values, exists, first, end);

      Flags minus_gaps{};
      for (std::size_t row = first; has_gaps && row < end; ++row) minus_gaps += ~exists[row];
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        until_check[lane] -= end - first + static_cast<std::size_t>(minus_gaps[lane]);
        if (until_check[lane] != 0) continue;
        until_check[lane] = values_between_checks;
        for (Biquad<Vector>& each : std::span(sections, depth_))
          if (is_silent(each.y1[lane], each.y2[lane])) each.y1[lane] = 0, each.y2[lane] = 0;
      }
    }
  }

  /// A section must wait for its own last result, and the processor fills that time with a second one.
  template <bool has_gaps, bool is_pair>
  static void run(Biquad<Vector>* sections, double* values, const Flags* exists, std::size_t first, std::size_t end) {
    Biquad<Vector> one = sections[0], other = sections[is_pair ? 1 : 0];
    for (std::size_t row = first; row < end; ++row) {
      const auto through = [&](Biquad<Vector>& section, Vector x) {
        return has_gaps ? section.step_where(exists[row], x) : section.step(x);
      };
      const Vector y = through(one, load<Vector>(values + row * lanes));
      store(values + row * lanes, is_pair ? through(other, y) : y);
    }
    sections[0].remember(one);
    if (is_pair) sections[1].remember(other);
  }

  std::size_t slots_;
  std::size_t depth_;
  /// Group by group.
  std::vector<Biquad<Vector>> sections_;
  std::vector<std::array<std::size_t, lanes>> until_check_;
};
