// The operators that multiply each channel of a record by a matrix.
#pragma once

#include <vector>

#include <rql/operator.hpp>

#include "lanes.hpp"

/// One row of a matrix, whose other entries are 0.
struct MatrixRow {
  std::size_t first = 0;
  std::vector<double> weights = {};
};

/// A result is NULL if a value that has a weight in it is.
class MatrixProduct {
public:
  rql::Operation operation() const { return {.slots = channels_ * results_, .sees_nulls = true}; }

  void record(rql::Excerpt x, std::span<double> slots, std::span<std::uint8_t> valid) const {
    std::size_t slot = 0;
    for (std::size_t start = 0; start < x.size(); start += length_)
      for (const MatrixRow& row : rows_) {
        slots[slot] = weighted_sum(x.data() + start + row.first, row.weights);
        for (std::size_t k = 0; x.valid() != nullptr && k < row.weights.size(); ++k)
          if (row.weights[k] != 0 && !x.has(start + row.first + k)) valid[slot] = 0;
        ++slot;
      }
  }

protected:
  /// Each of so many channels gives so many results.
  void set_shape(rql::Settings settings, std::int64_t channels, std::int64_t results) {
    settings.takes_all_slots();
    channels_ = channels;
    results_ = results;
    length_ = static_cast<std::size_t>(settings.width() / channels);
  }

  /// The slots of one channel of the operand.
  std::size_t length_ = 0;
  /// One for each result, by the time that the first record comes.
  std::vector<MatrixRow> rows_;

private:
  /// The order of the additions is fixed, whatever the instruction set.
  static double weighted_sum(const double* values, std::span<const double> weights) {
    Lanes sums{};
    std::size_t k = 0;
    for (; k + lane_count <= weights.size(); k += lane_count) sums += load(values + k) * load(weights.data() + k);
    double sum = 0;
    for (std::size_t lane = 0; lane < lane_count; ++lane) sum += sums[lane];
    for (; k < weights.size(); ++k) sum += values[k] * weights[k];
    return with_plain_nan(sum);
  }

  std::int64_t channels_ = 1;
  std::int64_t results_ = 0;
};
