// Aggregates that keep nothing from one batch to the next, so that a gate can pick the rows that they are computed for.
//
// Each batch is shown to the ordinary operation of the aggregate as a whole signal that begins at index 0. For ACROSS
// that signal is the values of the wide rows, which lie end to end as they are, and each row is a block of it. For a
// whole window it is the rows that the batch's windows cover. The results are then picked from where the windows end.
#include "core/engine/operations/operation.hpp"

namespace rql::engine {
namespace {

class Afresh final : public Operation {
public:
  Afresh(recipe::Summarise recipe, const Column& column)
      : windows_(recipe.windows), summaries_{std::move(recipe), column.shape, column.operands, 0, column.width},
        ends_{
            recipe::Resample{{windows_.step}, 0}, column.shape, {{0, column.shape, 0, column.width}}, 0, column.width},
        results_(column.shape.type, column.width, 0, budget_) {
    if (column.is<recipe::Across>())
      for (View& operand : summaries_.operands) operand.width = 1;
    summarise_ = make_operation(summaries_);
    pick_ = make_operation(ends_);
  }

  void run(Batch& batch) override {
    const Range signal{0, (batch.range.size() - 1) * windows_.step + windows_.width};
    const auto rows = static_cast<std::size_t>(signal.size());
    results_.restart(0);
    results_.open(rows, 0);
    Batch whole{signal, rows * results_.width(), batch.operands, results_, batch.workspace};
    summarise_->run(whole);
    whole.commit();
    overflowed |= summarise_->overflowed;

    const Slice from_first_end = results_.slice({windows_.width - 1, signal.end});
    Batch picked{{0, batch.range.size()}, batch.count, {&from_first_end, 1}, batch.out, batch.workspace};
    pick_->run(picked);
  }

private:
  WindowEnds windows_;
  Column summaries_;
  Column ends_;
  OperationPointer summarise_;
  OperationPointer pick_;
  /// Threads take turns at an operation, so what it keeps cannot count against the budget of any one of them.
  Budget budget_;
  Buffer results_;
};

} // namespace

OperationPointer make_operation(const recipe::Across& recipe, const Column& column) {
  const std::int64_t slots = column.operands[0].width;
  return std::make_unique<Afresh>(recipe::Summarise{recipe.prepared, recipe.aggregate, {slots, slots, slots - 1}, 0},
                                  column);
}

OperationPointer make_operation(const recipe::WholeWindow& recipe, const Column& column) {
  return std::make_unique<Afresh>(recipe::Summarise{recipe.prepared, {}, {recipe.rows, 1, 0}, 0}, column);
}

} // namespace rql::engine
