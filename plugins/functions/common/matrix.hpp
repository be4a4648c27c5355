// The operators that multiply each channel of a record by a matrix.
#pragma once

#include <vector>

#include <rql/operator.hpp>

#include "weighing.hpp"

/// One row of a matrix, whose other entries are 0.
struct MatrixRow {
  std::size_t first = 0;
  std::vector<double> weights = {};
};

/// A result is NULL if a value that has a weight in it is.
class MatrixProduct {
public:
  rql::Operation operation() const { return {.slots = channels_ * results_, .sees_nulls = true}; }

  /// The lanes are channels, of this record or the next. So a tile of them is transposed, and its results back.
  void records(rql::Excerpts in, std::span<double> results, std::span<std::uint8_t> valid) {
    const rql::Excerpt x = in.whole();
    const std::size_t channels = x.size() / length_, length = length_, height = rows_.size();
    for (std::size_t first = 0; first < channels; first += tile_size) {
      const std::size_t count = std::min(tile_size, channels - first);
      const std::size_t lanes = (count + lane_count - 1) / lane_count * lane_count;
      tile_.resize(std::max(tile_.size(), lanes * (length + height)));
      double* const columns = tile_.data();
      double* const sums = columns + lanes * length;
      transpose(&x[first * length], length, columns, lanes, count, length);
      for (std::size_t i = 0; i < height; ++i)
        weigh_rows(rows_[i].weights, columns + rows_[i].first * lanes, lanes, sums + i * lanes, lanes);
      transpose(sums, lanes, &results[first * height], height, height, count);
    }
    for (std::size_t at = 0; (at = next_null(x.valid(), at, x.size())) < x.size(); ++at)
      mark_nulls(at % length, &valid[at / length * height]);
  }

protected:
  /// Each of so many channels gives so many results.
  void set_shape(rql::Settings settings, std::int64_t channels, std::int64_t results) {
    settings.takes_all_slots();
    channels_ = channels;
    results_ = results;
    length_ = static_cast<std::size_t>(settings.width() / channels);
    settings.will_hold(lane_count * (length_ + static_cast<std::size_t>(results)) * sizeof(double));
  }

  /// The slots of one channel of the operand.
  std::size_t length_ = 0;
  /// One for each result, by the time that the first record comes.
  std::vector<MatrixRow> rows_;

private:
  static constexpr std::size_t tile_size = 32;

  void mark_nulls(std::size_t column, std::uint8_t* valid) const {
    for (const MatrixRow& row : rows_) {
      const std::size_t k = column - row.first;
      *valid++ &= std::uint8_t{k >= row.weights.size() || row.weights[k] == 0};
    }
  }

  std::vector<double> tile_;
  std::int64_t channels_ = 1;
  std::int64_t results_ = 0;
};
