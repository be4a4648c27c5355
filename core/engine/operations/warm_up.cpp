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

  void run(Block& block) override {
    const Range range = block.range;
    if (range.first != std::exchange(next_, range.end)) current_ = range.first == recipe_.first ? instance_() : nullptr;
    if (current_)
      current_->run(block);
    else
      std::memset(block.out.values(), 0, block.count * lane_bytes(column_.shape.type));

    for (std::int64_t next_frame = recipe_.frame_of(range.first) + recipe_.frames.frame;
         next_frame - recipe_.frames.warm_up < range.end; next_frame += recipe_.frames.frame) {
      const std::int64_t start = next_frame - recipe_.frames.warm_up;
      if (start >= range.first) {
        coming_ = instance_();
        values_seen_.assign(column_.width, 0);
      }
      warm_up(block, {std::max(start, range.first), std::min(next_frame, range.end)});
      if (next_frame <= range.end) take_over(block, {next_frame, range.end});
    }
  }

private:
  void warm_up(Block& block, Range rows) {
    const Slice results = compute(*coming_, block, rows);
    for (std::int64_t& seen : values_seen_) seen += rows.size();
    for (std::int64_t row = 0; results.valid != nullptr && row < rows.size(); ++row)
      for (std::int64_t slot = 0; slot < column_.width; ++slot)
        values_seen_[slot] -= 1 - results.valid[row * column_.width + slot];
  }

  /// If the coming instance is warm, its results replace those of the block's last rows.
  void take_over(Block& block, Range rows) {
    if (std::ranges::min(values_seen_) < recipe_.frames.fading) {
      if (!current_) throw TooShortAWarmUp();
      return;
    }
    current_ = std::move(coming_);
    if (rows.empty()) return;
    const Slice results = compute(*current_, block, rows);
    const std::size_t skipped = (rows.first - block.range.first) * column_.width;
    const std::size_t count = block.count - skipped;
    const std::size_t lane = lane_bytes(column_.shape.type);
    std::memcpy(block.out.values<std::byte>() + skipped * lane, results.values, count * lane);
    if (block.out.nulls() == nullptr) std::memset(block.out.valid(), 1, skipped);
    std::memcpy(block.out.valid() + skipped, block.workspace.mask_of(results, count), count);
  }

  /// Some rows of the block, into a buffer of our own.
  Slice compute(Operation& instance, Block& block, Range rows) {
    operands_.clear();
    for (const View& operand : column_.operands)
      operands_.push_back(rows_from(block.operands[operands_.size()], operand, rows.first - block.range.first));
    results_.restart(rows.first);
    results_.open(rows.size(), rows.first);
    Block part{rows, static_cast<std::size_t>(rows.size() * column_.width), operands_, results_, block.workspace};
    block.workspace.release_scratch();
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
