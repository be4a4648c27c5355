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
    for (std::size_t gap = 0, end = 0; (gap = next_null(x.valid(), end, x.size())) < x.size();) {
      const std::size_t channel = gap / length, start = channel * length;
      end = static_cast<std::size_t>(std::find(x.valid() + gap, x.valid() + start + length, 1) - x.valid());
      mark_nulls(gap - start, end - start, &valid[channel * height]);
    }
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

  /// The values of one channel from `first` to `end` are NULL.
  void mark_nulls(std::size_t first, std::size_t end, std::uint8_t* valid) const {
    for (const MatrixRow& row : rows_) {
      const auto weight = [&](std::size_t column) {
        return row.weights.data() + (std::clamp(column, row.first, row.first + row.weights.size()) - row.first);
      };
      *valid++ &= std::uint8_t{std::all_of(weight(first), weight(end), [](double each) { return each == 0; })};
    }
  }

  std::vector<double> tile_;
  std::int64_t channels_ = 1;
  std::int64_t results_ = 0;
};
