// A filter of finite response: the sum of the last values, each times its tap. Values before the first count as 0, and
// a result is NULL if a value that it reads is NULL or not finite.
#pragma once

#include <algorithm>
#include <vector>

#include <rql/recurrence.hpp>

#include "../common/lanes.hpp"

/// Makes y[i] the sum over k of taps[k] * row(k)[i]. The lanes are results, so each sum is made in the order of the
/// taps, in a vector or not.
inline void weigh_rows(std::span<const double> taps, const auto& row, double* y, std::size_t count) {
  std::size_t i = 0;
  const auto in_vectors = [&]<std::size_t vectors>() {
    for (; i + vectors * lane_count <= count; i += vectors * lane_count) {
      Lanes sums[vectors] = {};
      for (std::size_t k = 0; k < taps.size(); ++k)
        for (std::size_t v = 0; v < vectors; ++v) sums[v] += taps[k] * load(row(k) + i + v * lane_count);
      for (std::size_t v = 0; v < vectors; ++v) store(y + i + v * lane_count, sums[v]);
    }
  };
  in_vectors.template operator()<8>();
  in_vectors.template operator()<1>();
  for (; i < count; ++i) {
    double sum = 0;
    for (std::size_t k = 0; k < taps.size(); ++k) sum += taps[k] * row(k)[i];
    y[i] = sum;
  }
}

/// The latest values of a filter's input, with 0 for each that is missing.
class FilterInput {
public:
  /// A result reads `taps` values, and so many are kept from before each batch as `history` says.
  FilterInput(std::size_t taps, std::size_t history) : taps_(taps), history_(history), since_gap_(taps) {}

  /// Marks the results that are NULL, and gives the place of the batch's first value.
  const double* append(rql::Input<std::optional<double>> in, std::uint8_t* valid_results) {
    if (values_.empty()) values_.resize(history_);
    if (values_.size() > 2 * history_)
      values_.erase(values_.begin(), values_.end() - static_cast<std::ptrdiff_t>(history_));
    values_.insert(values_.end(), in.data(), in.data() + in.size());
    double* const x = values_.data() + values_.size() - in.size();

    std::int64_t is_plain = in.valid() == nullptr && since_gap_ >= taps_;
    for (std::size_t i = 0; i < in.size(); ++i) is_plain &= std::int64_t{std::isfinite(x[i])};
    if (is_plain != 0) return x;
    std::size_t since_gap = since_gap_;
    for (std::size_t i = 0; i < in.size(); ++i) {
      const bool exists = in[i] && std::isfinite(x[i]);
      if (!exists) x[i] = 0;
      since_gap = exists ? since_gap + 1 : 0;
      valid_results[i] = since_gap >= taps_;
    }
    since_gap_ = since_gap;
    return x;
  }

private:
  std::size_t taps_;
  std::size_t history_;
  std::size_t since_gap_;
  std::vector<double> values_;
};

class Convolution {
public:
  /// The first tap is that of the newest value. They are stated as a fact.
  Convolution(rql::Settings settings, const std::vector<double>& taps)
      : taps_(taps.rbegin(), taps.rend()), input_(taps.size(), taps.size() - 1) {
    constexpr std::size_t most_taps = std::size_t{1} << 18;
    if (taps.size() > most_taps)
      settings.refuse(0, rql::format("there are {} taps, and the limit is {}", taps.size(), most_taps));
    settings.will_hold(4 * taps.size() * sizeof(double));
    settings.state({.taps = taps});
  }

  void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    const double* const oldest = input_.append(in, out.valid()) - (taps_.size() - 1);
    weigh_rows(taps_, [=](std::size_t k) { return oldest + k; }, out.data(), in.size());
  }

private:
  /// That of the oldest value first.
  std::vector<double> taps_;
  FilterInput input_;
};
