// Feeds a plugin's aggregate the rows of its windows, and puts each result at the index where its window ends.
#include <chrono>
#include <cstring>
#include <utility>

#include "core/engine/operations/block_fold.hpp"
#include "core/engine/operations/calling.hpp"

namespace rql::engine {
namespace {

/// How many results one call may give. An aggregate that sees its whole window may take any time over each, and a run
/// can be stopped only between calls. So the calls start small, and grow while they are quick.
class Allowance {
public:
  explicit Allowance(std::int64_t width) : results_(width > 256 ? 16 : plenty) {}

  std::int64_t results() const { return results_; }

  void spend(std::size_t results, auto call) {
    using namespace std::chrono;
    if (results_ == plenty || static_cast<std::int64_t>(results) * 2 < results_) return call();
    const auto start = steady_clock::now();
    call();
    const auto taken = steady_clock::now() - start;
    if (taken < 20ms) results_ *= 2;
    if (taken > 100ms) results_ = std::max<std::int64_t>(results_ / 2, 1);
  }

private:
  static constexpr std::int64_t plenty = 1 << 24;

  std::int64_t results_;
};

class Summaries final : public Operation {
public:
  Summaries(const recipe::Summarise& recipe, const Column& column)
      : kernel_(*recipe.prepared), column_(column), windows_(recipe.windows), first_(recipe.first),
        covers_blocks_(recipe.prepared->site().covers_blocks), has_gaps_(recipe.has_gaps),
        skips_(windows_.step - windows_.width > windows_.width + worth_skipping), allowance_(windows_.width),
        slots_(static_cast<std::size_t>(column.operands[0].width)), width_(static_cast<std::size_t>(column.width)) {}

  void run(Batch& batch) override {
    if (batch.range.first != std::exchange(next_batch_, batch.range.end)) has_gaps_ ? cross_gap(batch) : start(batch);
    if (windows_.step == 1 && due_ == batch.range.first && batch.range.size() <= allowance_.results()) {
      const auto rows = static_cast<std::size_t>(batch.range.size());
      allowance_.spend(rows, [&] {
        fill_batch(batch, kernel_, kernel_rows(rows, rows), arguments_in(batch, column_, 0, rows * slots_));
      });
      due_ = next_row_ = batch.range.end;
      return;
    }
    if (batch.out.type() == Type::rational) std::fill_n(batch.out.denominators(), batch.count, 1);
    while (next_row_ < batch.range.end) {
      const std::int64_t more = skips_ ? 0 : allowance_.results() - 1;
      feed(batch, std::min(batch.range.end, saturated(Wide{more} * windows_.step + due_ + 1)));
      batch.workspace.supplier.poll();
      if (!skips_ || next_row_ >= windows_.start_of(due_)) continue;
      kernel_.reset();
      next_row_ = windows_.start_of(due_);
    }
  }

private:
  /// Starting a new instance costs about as much as feeding it so many rows.
  static constexpr std::int64_t worth_skipping = 256;

  /// Of so many windows, which end within the next so many rows.
  host::Kernel::Rows kernel_rows(std::size_t windows, std::size_t rows) const {
    return {windows * width_, next_row_, rows * slots_, due_, windows_.step, slots_};
  }

  /// Begins with the first whole window. Only the first block of EVERY may begin before its arguments do.
  void start(Batch& batch) {
    kernel_.reset();
    const bool is_cut = covers_blocks_ && batch.range.first == first_;
    due_ = windows_.from(is_cut ? first_ : batch.range.first + windows_.width - 1);
    next_row_ = windows_.start_of(due_);
    if (next_row_ < batch.range.first) feed_nulls(batch);
  }

  /// Only the NULLs that the batch's first window holds are fed, and none of them is asked for a result. They keep
  /// their indices, on which the order of a sum depends.
  void cross_gap(Batch& batch) {
    if (const std::int64_t oldest = std::max(windows_.start_of(batch.range.first), first_); oldest >= next_row_) {
      kernel_.reset();
      next_row_ = oldest;
      due_ = oldest + windows_.width - 1;
    }
    due_ = std::max(due_, batch.range.first);
    if (next_row_ < batch.range.first) feed_nulls(batch);
  }

  void feed_nulls(Batch& batch) {
    const auto most_rows =
        std::min<std::size_t>(std::clamp<std::size_t>((1 << 13) / slots_, 1, 4096), batch.range.first - next_row_);
    // Wide enough for a row of any type, and an empty text if it is read as one.
    const RqlText* const zeros = batch.workspace.scratch<RqlText>(most_rows * slots_, {});
    const std::vector arguments(
        batch.operands.size(),
        RqlColumn{zeros, batch.workspace.scratch<std::uint8_t>(most_rows * slots_, 0), nullptr, 1});
    const host::Kernel::Results none = room_for(batch, 0);
    for (std::size_t rows = 0; next_row_ < batch.range.first; next_row_ += static_cast<std::int64_t>(rows)) {
      rows = std::min<std::size_t>(most_rows, batch.range.first - next_row_);
      kernel_.call(kernel_rows(0, rows), arguments, none);
    }
  }

  void feed(Batch& batch, std::int64_t end) {
    batch.workspace.release_scratch();
    const auto rows = static_cast<std::size_t>(end - next_row_);
    const auto count = static_cast<std::size_t>(due_ < end ? (end - 1 - due_) / windows_.step + 1 : 0);
    const host::Kernel::Results results = room_for(batch, count * width_);
    const auto arguments = arguments_in(batch, column_, (next_row_ - batch.range.first) * slots_, rows * slots_);
    bool has_nulls = false;
    allowance_.spend(count, [&] { has_nulls = kernel_.call(kernel_rows(count, rows), arguments, results); });
    for (std::size_t result = 0; result < count; ++result, due_ += windows_.step) {
      const auto row = static_cast<std::size_t>(due_ - batch.range.first);
      if (has_nulls) std::copy_n(results.valid + result * width_, width_, batch.mask() + row * width_);
      put(batch, row * width_, results, result * width_);
    }
    next_row_ = end;
  }

  static host::Kernel::Results room_for(Batch& batch, std::size_t count) {
    Workspace& workspace = batch.workspace;
    return {workspace.scratch<RqlText>(count + 1), workspace.scratch<std::uint8_t>(count + 1),
            workspace.scratch<std::int32_t>(count + 1)};
  }

  /// Copies one row of results. Both places count values.
  void put(Batch& batch, std::size_t to, const host::Kernel::Results& results, std::size_t from) const {
    const Type type = batch.out.type();
    if (type == Type::string) {
      for (const RqlText text : std::span(static_cast<const RqlText*>(results.values) + from, width_))
        batch.out.values<std::string>()[to++].assign(text.data, text.size);
      return;
    }
    const std::size_t lane = lane_bytes(type);
    std::memcpy(batch.out.values<std::byte>() + to * lane, static_cast<const std::byte*>(results.values) + from * lane,
                width_ * lane);
    if (type == Type::rational) std::copy_n(results.denominators + from, width_, batch.out.denominators() + to);
  }

  host::Kernel kernel_;
  const Column& column_;
  WindowEnds windows_;
  std::int64_t first_;
  bool covers_blocks_;
  bool has_gaps_;
  /// Whether the windows lie so far apart that each gets an instance of its own.
  bool skips_;
  Allowance allowance_;
  /// The values in a row of each argument, and in a row of results. Both are 1 unless the function takes all slots.
  std::size_t slots_;
  std::size_t width_;

  std::int64_t next_batch_ = -endless;
  /// The row that the instance expects, and the end of the next window.
  std::int64_t next_row_ = 0;
  std::int64_t due_ = 0;
};

} // namespace

OperationPointer make_operation(const recipe::Summarise& recipe, const Column& column) {
  if (!recipe.prepared) return make_block_fold(recipe, column.shape.type);
  return std::make_unique<Summaries>(recipe, column);
}

} // namespace rql::engine
