// What a function states about one call, so that passes can improve it without knowing the function by name:
//
//   settings.state({.sections = {1 - keep, 0, 0, 1, -keep, 0}});       In the function's constructor.
//   if (!call.facts().sections.empty()) ...                            In a pass.
//
// Where a fact names a bundled function, the call gives what that one would, with the same NULLs and up to rounding, so
// a pass may call that one instead. Such a call takes one double and gives one, and states just one of those facts.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <rql/abi/facts.h>

namespace rql {

struct Facts {
  /// In hertz.
  struct Band {
    double low = 0, high = 0;
  };

  /// A sum over the power density that `spectrum` gives for a window, which is NULL if a value there is.
  struct SpectralSum {
    std::int64_t first_bin = 0;
    /// For that bin and the following ones.
    std::vector<double> weights = {};
    /// Whether the window's mean is taken off first.
    bool removes_mean = false;
  };

  /// A recurrence is `sosfilt` with these sections, each b0 b1 b2 a0 a1 a2. A pass always finds 1 for a0.
  std::vector<double> sections = {};
  /// A recurrence is `fir` with these taps, that of the newest value first.
  std::vector<double> taps = {};
  /// An aggregate is this sum, as `bandpower` is.
  std::optional<SpectralSum> spectral_sum = {};
  /// An aggregate is `quantile` with this share.
  std::optional<double> quantile = {};
  /// Little is left in the result of the frequencies outside this band.
  std::optional<Band> band = {};
  /// Result i depends on row i of the arguments alone. The host states this of every scalar.
  bool is_pointwise = false;
  /// If above 0, a result of a recurrence depends on its own row and on fewer than so many before it. An instance that
  /// starts later, by a multiple of `frame` rows, then gives the same bits from that many rows on.
  std::int64_t memory = 0;
  std::int64_t frame = 1;
  /// If above 0, what a recurrence took before its last so many results, NULLs aside, counts less than rounding does.
  std::int64_t fading = 0;
};

namespace detail {

/// It points into the facts.
inline RqlFacts facts_to_abi(const Facts& facts) {
  const auto numbers = [](const std::vector<double>& all) { return RqlNumbers{all.data(), all.size()}; };
  RqlFacts stated{};
  stated.size = sizeof stated;
  stated.sections = numbers(facts.sections);
  stated.taps = numbers(facts.taps);
  if (facts.spectral_sum) {
    stated.bin_weights = numbers(facts.spectral_sum->weights);
    stated.first_bin = facts.spectral_sum->first_bin;
    stated.removes_mean = facts.spectral_sum->removes_mean;
  }
  stated.is_quantile = facts.quantile.has_value();
  stated.quantile = facts.quantile.value_or(0);
  stated.band_low = facts.band ? facts.band->low : 0;
  stated.band_high = facts.band ? facts.band->high : 0;
  stated.is_pointwise = facts.is_pointwise;
  stated.memory = facts.memory;
  stated.frame = facts.frame;
  stated.fading = facts.fading;
  return stated;
}

inline Facts facts_from_abi(const RqlFacts& stated) {
  const auto numbers = [](RqlNumbers all) { return std::vector<double>(all.data, all.data + all.size); };
  Facts facts{numbers(stated.sections), numbers(stated.taps)};
  if (stated.bin_weights.size != 0)
    facts.spectral_sum = Facts::SpectralSum{stated.first_bin, numbers(stated.bin_weights), stated.removes_mean != 0};
  if (stated.is_quantile != 0) facts.quantile = stated.quantile;
  if (stated.band_high != 0) facts.band = Facts::Band{stated.band_low, stated.band_high};
  facts.is_pointwise = stated.is_pointwise != 0;
  facts.memory = stated.memory;
  facts.frame = stated.frame != 0 ? stated.frame : 1;
  facts.fading = stated.fading;
  return facts;
}

} // namespace detail
} // namespace rql
