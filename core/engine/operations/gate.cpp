// What is done with a gate: making a column NULL where the gate is shut, and computing one only where it is open.
#include "core/engine/operations/gate.hpp"

#include "core/engine/operations/grid.hpp"

namespace rql::engine {
namespace {

class Mask final : public Operation {
public:
  explicit Mask(const Column& column) : width_(column.width) {}

  void run(Block& block) override {
    const Slice& in = block.operands[0];
    const auto* const gate = block.operands[1].as<std::uint8_t>();
    with_lane_type(block.out.type(),
                   [&]<class T>(T* /*tag*/) { std::copy_n(in.as<T>(), block.count, block.out.values<T>()); });
    if (in.denominators != nullptr)
      std::copy_n(in.denominators, block.count, block.out.denominators());
    else
      block.out.share_denominator(in.denominator);

    std::uint8_t* const mask = block.out.valid();
    if (width_ == 1)
      std::memcpy(mask, gate, block.count);
    else
      for (std::size_t row = 0; row < block.count / width_; ++row) std::memset(mask + row * width_, gate[row], width_);
    if (in.valid == nullptr) return;
    // Where the gate is shut, the operand's mask may never have been written. Nothing but a 0 can come of that.
    block.kernels().intersect(mask, in.valid, block.count);
  }

private:
  std::size_t width_;
};

/// Hands each run of open rows to the column's own operation, as a block by itself. The other rows are not touched.
class Gated final : public Operation {
public:
  explicit Gated(const Column& column)
      : inner_(without_gate(column)), operation_(make_operation(inner_)),
        results_(column.shape.type, column.width, 0, budget_), slices_(inner_.operands.size()) {}

  void run(Block& block) override {
    const auto width = static_cast<std::size_t>(inner_.width);
    std::uint8_t* mask = nullptr;
    for_each_run(block.operands.back(), 0, block.range.size(), [&](std::size_t row, std::size_t rows) {
      const Slice results = compute(block, block.range.first + static_cast<std::int64_t>(row), rows);
      if (results.valid == nullptr) return;
      if (mask == nullptr) mask = static_cast<std::uint8_t*>(std::memset(block.out.valid(), 1, block.count));
      std::memcpy(mask + row * width, results.valid, rows * width);
    });
    overflowed |= operation_->overflowed;
    products_overflowed |= operation_->products_overflowed;
  }

private:
  static Column without_gate(Column column) {
    column.operands.pop_back();
    column.is_gated = false;
    return column;
  }

  Slice compute(const Block& whole, std::int64_t first, std::size_t rows) {
    Block part{{first, first + static_cast<std::int64_t>(rows)},
               rows * inner_.width,
               slices_,
               results_,
               whole.workspace,
               whole.end};
    for (std::size_t at = 0; at < slices_.size(); ++at) {
      const std::int64_t skipped =
          inner_.reads(at, part.range, whole.end).first - inner_.reads(at, whole.range, whole.end).first;
      slices_[at] = rows_from(whole.operands[at], inner_.operands[at], skipped);
    }
    results_.restart(0);
    results_.open(rows, 0);
    // The values go straight to their place. Only their mask has to be copied.
    results_.borrow(whole.out.values<std::byte>() +
                    (first - whole.range.first) * inner_.width * lane_bytes(results_.type()));
    part.workspace.release_scratch();
    operation_->run(part);
    part.commit();
    return results_.slice(results_.held());
  }

  Column inner_;
  OperationPointer operation_;
  /// Threads take turns at an operation, so what it keeps cannot count against the budget of any one of them.
  Budget budget_;
  Buffer results_;
  std::vector<Slice> slices_;
};

} // namespace

OperationPointer make_operation(const recipe::Mask& /*recipe*/, const Column& column) {
  return std::make_unique<Mask>(column);
}

OperationPointer make_gated(const Column& column) { return std::make_unique<Gated>(column); }

} // namespace rql::engine
