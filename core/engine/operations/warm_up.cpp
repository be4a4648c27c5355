// Each frame has an instance of its own, which warms up on the last rows of the frame before:
//
//     rows          |     frame 0     |     frame 1     |     frame 2     |
//     instance 0    ==================
//     instance 1                 -----==================
//     instance 2                                   -----==================
//
// So a result is the same whether the run began at row 0 or where its frame warms up. But a recurrence keeps its state
// through NULLs, and after a gap a warm-up may see too few values to forget its start. The instance of the frame before
// then goes on instead. That choice depends on the data alone, so every thread and part makes the same one.
#include "core/engine/operations/warm_up.hpp"

#include <cstring>
#include <utility>

#include "core/engine/operations/gate.hpp"

namespace rql::engine {
namespace {

class WarmingUp final : public Operation {
public:
  WarmingUp(const Column& column, std::function<OperationPointer()> instance)
      : column_(column), recipe_(*column.as<recipe::Recur>()), instance_(std::move(instance)),
        results_(column.shape.type, column.width, 0, budget_) {}

  void run(Batch& batch) override {
    const Range range = batch.range;
    if (range.first != std::exchange(next_, range.end)) current_ = range.first == recipe_.first ? instance_() : nullptr;
    for (Range rows{range.first, range.first}; rows.end < range.end;) {
      const std::int64_t next_frame = recipe_.frame_of(rows.end) + recipe_.frames.frame;
      rows = {rows.end, std::min(next_frame, range.end)};
      if (current_ && rows == range)
        current_->run(batch);
      else
        fill(batch, rows);
      if (const std::int64_t start = next_frame - recipe_.frames.warm_up; start < rows.end)
        warm_up(batch, {std::max(start, rows.first), rows.end}, start >= rows.first);
      if (rows.end == next_frame) take_over();
    }
  }

private:
  /// Writes those of the batch's rows that lie in one frame.
  void fill(Batch& batch, Range rows) {
    const std::size_t skipped = (rows.first - batch.range.first) * column_.width;
    const std::size_t count = rows.size() * column_.width;
    const std::size_t lane = lane_bytes(column_.shape.type);
    std::byte* const out = batch.out.values<std::byte>() + skipped * lane;
    if (!current_) return void(std::memset(out, 0, count * lane));
    const Slice results = compute(*current_, batch, rows);
    std::memcpy(out, results.values, count * lane);
    if (results.valid != nullptr) std::memcpy(batch.mask() + skipped, results.valid, count);
  }

  void warm_up(Batch& batch, Range rows, bool begins) {
    if (begins) {
      coming_ = instance_();
      values_seen_.assign(column_.width, 0);
    }
    const Slice results = compute(*coming_, batch, rows);
    for (std::int64_t& seen : values_seen_) seen += rows.size();
    for (std::int64_t row = 0; results.valid != nullptr && row < rows.size(); ++row)
      for (std::int64_t slot = 0; slot < column_.width; ++slot)
        values_seen_[slot] -= 1 - results.valid[row * column_.width + slot];
  }

  /// One instance may serve all slots, so a gap in any of them keeps the older one.
  void take_over() {
    is_in_gap = std::ranges::min(values_seen_) < recipe_.frames.fading;
    if (!is_in_gap)
      current_ = std::move(coming_);
    else if (!current_)
      throw TooShortAWarmUp();
  }

  /// Some rows of the batch, into a buffer of our own.
  Slice compute(Operation& instance, Batch& batch, Range rows) {
    operands_.clear();
    for (const View& operand : column_.operands)
      operands_.push_back(rows_from(batch.operands[operands_.size()], operand, rows.first - batch.range.first));
    results_.restart(rows.first);
    results_.open(rows.size(), rows.first);
    Batch part{rows, static_cast<std::size_t>(rows.size() * column_.width), operands_, results_, batch.workspace};
    batch.workspace.release_scratch();
    instance.run(part);
    part.commit();
    return results_.slice(rows);
  }

  const Column& column_;
  const recipe::Recur& recipe_;
  std::function<OperationPointer()> instance_;
  /// There is no current one while the first after a jump warms up. Nothing reads those rows.
  OperationPointer current_, coming_;
  /// For each slot, the results of the coming instance that were not NULL.
  std::vector<std::int64_t> values_seen_;
  std::int64_t next_ = -endless;
  /// Threads take turns at an operation, so what it keeps cannot count against the budget of any one of them.
  Budget budget_;
  Buffer results_;
  std::vector<Slice> operands_;
};

} // namespace

OperationPointer make_warming_up(const Column& column, std::function<OperationPointer()> instance) {
  return std::make_unique<WarmingUp>(column, std::move(instance));
}

} // namespace rql::engine
