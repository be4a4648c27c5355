// Where the blocks of EVERY end, for an aggregate that takes whole batches.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <rql/aggregate.hpp>

class BlockCutter {
public:
  explicit BlockCutter(rql::Settings settings) : width_(static_cast<std::size_t>(settings.width())) {
    if (!settings.covers_blocks()) return;
    settings.may_end_early();
    settings.skips_nulls();
  }

  /// Calls `add(first, count, position)` for each range of rows within a block, whose first has that position there.
  /// After a block's last, it calls `finish(result)` with the number of its result, or with nothing if none is wanted.
  void cut(rql::Windows windows, std::size_t rows, std::size_t results, const auto& add, const auto& finish) {
    cut(windows, rows, results, add, finish, [](std::size_t, std::size_t, std::size_t) { return std::size_t{0}; });
  }

  /// The same, but whole blocks that follow each other are first offered to `take_whole(first, result, blocks)`, which
  /// says how many of them it has done.
  void cut(rql::Windows windows, std::size_t rows, std::size_t results, const auto& add, const auto& finish,
           const auto& take_whole) {
    auto end = static_cast<std::size_t>(windows.first_end + 1 - windows.first_row);
    for (std::size_t row = 0, done = 0; row < rows;) {
      if (position_ == 0 && end - row == width_ && std::cmp_equal(windows.step, width_)) {
        const std::size_t taken = take_whole(row, done, std::min(results - done, (rows - row) / width_));
        row += taken * width_;
        end += taken * width_;
        done += taken;
        if (row == rows) return;
      }
      const std::size_t left = std::min(width_ - position_, done < results ? end - row : width_);
      const std::size_t count = std::min(rows - row, left);
      add(row, count, position_);
      row += count;
      position_ = count < left ? position_ + count : 0;
      if (count < left) return;
      const bool is_wanted = done < results && row == end;
      finish(is_wanted ? std::optional(done++) : std::nullopt);
      if (is_wanted) end += static_cast<std::size_t>(windows.step);
    }
  }

private:
  std::size_t width_;
  std::size_t position_ = 0;
};

/// An aggregate whose result comes from one row of its window, as a `Choice` decides:
///
///   struct Summary;                              Of some rows, or by default of none.
///   static Summary of(T...);
///   static Summary merge(Summary older, Summary newer);
///   std::optional<Result> result(Summary) const;
///   static std::optional<std::size_t> pick(first, end, Input<std::optional<T>>...);
///
/// The last gives the row that decides among those from `first` to `end`, if any has a value. So a block costs one
/// search, and not a merge for each row. A window slides as the SDK's summaries do.
template <class Choice, class Result, class... T>
class Picking {
  using Summary = typename Choice::Summary;
  using Results = rql::Output<std::optional<Result>>;

public:
  explicit Picking(rql::Settings settings)
      : choice_(settings), width_(settings.covers_blocks() ? 0 : static_cast<std::size_t>(settings.width())),
        blocks_(settings) {
    settings.will_hold(width_ * sizeof(Summary));
  }

  void start() { pieces_.resize(width_ + 1); }

  /// Wider vectors would gain nothing here.
  [[gnu::noinline]] void take(Results out, rql::Windows windows, rql::Input<std::optional<T>>... in) {
    const std::size_t rows = std::min({in.size()...});
    if (width_ != 0) return slide(out, windows, rows, in...);
    const auto add = [&](std::size_t first, std::size_t count, std::size_t) {
      if (const std::optional<std::size_t> row = Choice::pick(first, first + count, in...))
        beginning_ = Choice::merge(beginning_, Choice::of(*in[*row]...));
    };
    blocks_.cut(windows, rows, out.size(), add, [&](std::optional<std::size_t> result) {
      if (result) out.set(*result, choice_.result(beginning_));
      beginning_ = {};
    });
  }

private:
  void slide(Results out, rql::Windows windows, std::size_t rows, rql::Input<std::optional<T>>... in) {
    const Choice choice = choice_;
    Summary* const pieces = pieces_.data();
    Summary beginning = beginning_;
    std::size_t position = position_;
    auto end = static_cast<std::size_t>(windows.first_end - windows.first_row);
    for (std::size_t row = 0, done = 0, width = width_; row < rows; ++row) {
      if (position == width) {
        for (Summary later{}; position > 0; --position)
          pieces[position - 1] = later = Choice::merge(pieces[position - 1], later);
        beginning = {};
      }
      const Summary own = (in[row] && ...) ? Choice::of(*in[row]...) : Summary{};
      pieces[position++] = own;
      beginning = Choice::merge(beginning, own);
      if (row != end || done == out.size()) continue;
      out.set(done++, choice.result(Choice::merge(pieces[position], beginning)));
      end += static_cast<std::size_t>(windows.step);
    }
    beginning_ = beginning;
    position_ = position;
  }

  Choice choice_;
  /// Of a sliding window, or 0 for blocks.
  std::size_t width_;
  BlockCutter blocks_;
  /// The rows of this piece up to the position; then the ends of the last piece that are still needed; then none.
  std::vector<Summary> pieces_;
  std::size_t position_ = 0;
  /// Of the piece, or of the block.
  Summary beginning_{};
};
