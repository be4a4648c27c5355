// Cascades for the slots of a wide column, four slots to a vector. Each slot gets the bits that a Cascade would give.
#pragma once

#include <array>
#include <span>

#include "cascade.hpp"

class Bank {
public:
  static constexpr std::size_t bytes_for_a_slot(std::size_t sections) { return (sections + 1) * sizeof(Section); }

  /// `sections` has a cascade of `depth` sections for each slot, or one for all.
  Bank(const std::vector<Section>& sections, std::size_t depth, std::size_t slots) : slots_(slots), depth_(depth) {
    for (std::size_t group = 0; group * lane_count < slots; ++group) {
      until_check_.push_back(
          {values_between_checks, values_between_checks, values_between_checks, values_between_checks});
      for (std::size_t k = 0; k < depth; ++k) {
        Biquad<Lanes>& all = sections_.emplace_back();
        for (std::size_t lane = 0; lane < lane_count; ++lane) {
          const Section& one = sections[(slot_of(group, lane) * depth + k) % sections.size()];
          all.b0[lane] = one.b0, all.b1[lane] = one.b1, all.b2[lane] = one.b2;
          all.a1[lane] = one.a1, all.a2[lane] = one.a2;
        }
      }
    }
  }

  [[gnu::noinline]] void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    in_four_lanes([&] { run_tiles(out, in); });
  }

  /// In place, for a bank of four slots. The values must be finite.
  [[gnu::noinline]] void filter(double* values, std::size_t rows) {
    in_four_lanes([=, this] {
      for (std::size_t row = 0; row < rows; row += tile_rows)
        filter<false>(0, values + row * lane_count, nullptr, std::min(tile_rows, rows - row));
    });
  }

  void restart() {
    for (auto& each : until_check_) each.fill(values_between_checks);
    for (Biquad<Lanes>& each : sections_) each.remember({});
  }

private:
  /// A tile of a few rows and one group of slots is copied aside, goes through all sections there, and is copied back.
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

  static constexpr std::size_t tile_rows = 32;

  struct alignas(32) Tile {
    double values[tile_rows * lane_count];
    /// Only if there are gaps.
    Mask exists[tile_rows];
  };

  /// No lane is idle: the last group overlaps the one before it, or repeats the last slot if there are fewer than four.
  std::size_t slot_of(std::size_t group, std::size_t lane) const {
    return slots_ < lane_count ? std::min(lane, slots_ - 1) : std::min(group * lane_count, slots_ - lane_count) + lane;
  }

  /// Says whether all the values are finite.
  bool fetch(const double* from, std::size_t rows, Tile& tile) const {
    const std::size_t slots = slots_;
    Mask is_plain = Lanes{} == Lanes{};
    for (std::size_t row = 0; row < rows; ++row, from += slots) {
      const Lanes x = slots >= lane_count ? load(from) : Lanes{from[0], from[1], from[slots - 1], from[slots - 1]};
      store(&tile.values[row * lane_count], x + 0.0);
      is_plain &= x * 0 == 0;
    }
    return all_of(is_plain);
  }

  void put(const Tile& tile, std::size_t rows, double* to) const {
    const std::size_t slots = slots_;
    for (std::size_t row = 0; row < rows; ++row, to += slots) {
      const Lanes y = load(&tile.values[row * lane_count]);
      if (slots >= lane_count) {
        store(to, y);
      } else {
        to[0] = y[0], to[1] = y[1], to[slots - 1] = y[2];
      }
    }
  }

  bool has_gap(const std::uint8_t* valid, std::size_t rows) const {
    if (valid == nullptr || slots_ < lane_count) return has_null(valid, 0, rows * slots_);
    constexpr std::uint32_t four_values = 0x01010101;
    std::uint32_t all = four_values;
    for (std::size_t row = 0; row < rows; ++row) {
      std::uint32_t four = 0;
      std::memcpy(&four, valid + row * slots_, sizeof four);
      all &= four;
    }
    return all != four_values;
  }

  void mark_gaps(const std::uint8_t* valid, std::uint8_t* valid_results, std::size_t rows, Tile& tile) const {
    for (std::size_t row = 0; row < rows; ++row) {
      Mask exists = load(&tile.values[row * lane_count]) * 0 == 0;
      for (std::size_t lane = 0; lane < lane_count; ++lane) {
        const std::size_t at = row * slots_ + slot_of(0, lane);
        if (valid != nullptr) exists[lane] &= -std::int64_t{valid[at]};
        valid_results[at] = exists[lane] != 0;
      }
      tile.exists[row] = exists;
    }
  }

  /// Each lane looks for silence after the same values as a Cascade does, which does not count the gaps.
  template <bool has_gaps>
  void filter(std::size_t group, double* values, const Mask* exists, std::size_t rows) {
    Biquad<Lanes>* const sections = sections_.data() + group * depth_;
    std::array<std::size_t, lane_count>& until_check = until_check_[group];
    for (std::size_t first = 0, end = 0; first < rows; first = end) {
      end = std::min(rows, first + std::ranges::min(until_check));
      std::size_t k = 0;
      for (; k + 2 <= depth_; k += 2) run<has_gaps, true>(sections + k, values, exists, first, end);
      if (k < depth_) run<has_gaps, false>(sections + k, values, exists, first, end);

      Mask minus_gaps{};
      for (std::size_t row = first; has_gaps && row < end; ++row) minus_gaps += ~exists[row];
      for (std::size_t lane = 0; lane < lane_count; ++lane) {
        until_check[lane] -= end - first + static_cast<std::size_t>(minus_gaps[lane]);
        if (until_check[lane] != 0) continue;
        until_check[lane] = values_between_checks;
        for (Biquad<Lanes>& each : std::span(sections, depth_))
          if (is_silent(each.y1[lane], each.y2[lane])) each.y1[lane] = 0, each.y2[lane] = 0;
      }
    }
  }

  /// A section must wait for its own last result, and the processor fills that time with a second one.
  template <bool has_gaps, bool is_pair>
  static void run(Biquad<Lanes>* sections, double* values, const Mask* exists, std::size_t first, std::size_t end) {
    Biquad<Lanes> one = sections[0], other = sections[is_pair ? 1 : 0];
    for (std::size_t row = first; row < end; ++row) {
      const auto through = [&](Biquad<Lanes>& section, Lanes x) {
        return has_gaps ? section.step_where(exists[row], x) : section.step(x);
      };
      const Lanes y = through(one, load(values + row * lane_count));
      store(values + row * lane_count, is_pair ? through(other, y) : y);
    }
    sections[0].remember(one);
    if (is_pair) sections[1].remember(other);
  }

  std::size_t slots_;
  std::size_t depth_;
  /// Group by group.
  std::vector<Biquad<Lanes>> sections_;
  std::vector<std::array<std::size_t, lane_count>> until_check_;
};
