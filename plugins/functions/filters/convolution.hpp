// A filter of finite response: the sum of the last values, each times its tap. Values before the first count as 0, and
// a result is NULL if a value that it reads is NULL or not finite.
#pragma once

#include <algorithm>
#include <vector>

#include <rql/recurrence.hpp>

#include "../common/weighing.hpp"

/// The latest values of a filter's input, with 0 for each that is missing.
class FilterInput {
public:
  /// A result reads `taps` values, and so many are kept from before each batch as `history` says.
  FilterInput(std::size_t taps, std::size_t history) : taps_(taps), history_(history) {}

  /// Marks the results that are NULL, and gives the place of the batch's first value.
  const double* append(rql::Input<std::optional<double>> in, std::uint8_t* valid_results) {
    if (values_.empty()) values_.resize(history_);
    if (values_.size() > 2 * history_)
      values_.erase(values_.begin(), values_.end() - static_cast<std::ptrdiff_t>(history_));
    values_.insert(values_.end(), in.data(), in.data() + in.size());
    double* const x = values_.data() + values_.size() - in.size();

    if (are_finite(x, in.size())) {
      mark_gaps(x, in.valid(), valid_results, in.size());
    } else {
      std::vector<std::uint8_t> exists(in.size());
      for (std::size_t i = 0; i < in.size(); ++i) exists[i] = in[i] && std::isfinite(x[i]);
      mark_gaps(x, exists.data(), valid_results, in.size());
    }
    return x;
  }

private:
  void mark_gaps(double* x, const std::uint8_t* valid, std::uint8_t* valid_results, std::size_t count) {
    std::size_t first = 0, end = spoilt_;
    for (std::size_t gap = 0; (gap = next_null(valid, gap, count)) < count; end = gap++ + taps_) {
      x[gap] = 0;
      if (gap <= end) continue;
      std::fill(valid_results + first, valid_results + end, 0);
      first = gap;
    }
    std::fill(valid_results + first, valid_results + std::min(end, count), 0);
    spoilt_ = end - std::min(end, count);
  }

  std::size_t taps_;
  std::size_t history_;
  /// How many of the coming results read a gap that has already come.
  std::size_t spoilt_ = 0;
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
    settings.state({.taps = taps, .memory = std::ssize(taps)});
  }

  void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    const double* const oldest = input_.append(in, out.valid()) - (taps_.size() - 1);
    weigh_rows(taps_, oldest, 1, out.data(), in.size());
  }

private:
  /// That of the oldest value first.
  std::vector<double> taps_;
  FilterInput input_;
};
