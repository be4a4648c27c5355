// The latest rows of an aggregate's argument, by index.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include <rql/columns.hpp>

class History {
public:
  void append(std::int64_t first, rql::Input<std::optional<double>> in) {
    first_ = first - std::ssize(values_);
    values_.insert(values_.end(), in.data(), in.data() + in.size());
    // Adding 0 turns -0 into 0. They compare equal, so which of them is a quantile would depend on the way of finding
    // it.
    std::int64_t has_nan = 0;
    for (double& x : std::span(values_).last(in.size())) has_nan |= std::int64_t{std::isnan(x += 0.0)};
    valid_.resize(values_.size(), 1);
    if (in.valid() != nullptr) std::copy_n(in.valid(), in.size(), valid_.end() - std::ssize(in));
    if (has_nan != 0 || (in.valid() != nullptr && std::memchr(in.valid(), 0, in.size()) != nullptr))
      plain_from_ = first + std::ssize(in);
  }

  /// Rows are erased only when that at least halves them.
  void forget_before(std::int64_t index) {
    const std::int64_t count = index - first_;
    if (2 * count < std::ssize(values_)) return;
    values_.erase(values_.begin(), values_.begin() + count);
    valid_.erase(valid_.begin(), valid_.begin() + count);
  }

  bool has_value(std::int64_t index) const { return valid_[index - first_] != 0; }
  bool has_values(std::int64_t first, std::size_t count) const {
    return is_plain_from(first) || std::memchr(&valid_[first - first_], 0, count) == nullptr;
  }
  const double& operator[](std::int64_t index) const { return values_[index - first_]; }
  /// Whether no row from this one on is NULL or a NaN.
  bool is_plain_from(std::int64_t index) const { return index >= plain_from_; }

private:
  std::vector<double> values_;
  std::vector<std::uint8_t> valid_;
  std::int64_t first_ = 0;
  std::int64_t plain_from_ = std::numeric_limits<std::int64_t>::min();
};
