// Scalar functions and recurrences: one call of the kernel for each batch.
#include <utility>

#include "core/engine/operations/calling.hpp"
#include "core/engine/operations/warm_up.hpp"

namespace rql::engine {
namespace {

class Call final : public Operation {
public:
  Call(host::Kernel kernel, const Column& column) : kernel_(std::move(kernel)), column_(column) {}

  void run(Batch& batch) override {
    if (column_.is<recipe::Recur>() && batch.range.first != std::exchange(next_, batch.range.end)) kernel_.reset();
    // A function with several results has more values in a row than its arguments have.
    const auto inputs =
        static_cast<std::size_t>(batch.range.size() * (column_.operands.empty() ? 1 : column_.operands[0].width));
    const host::Kernel::Rows rows{.results = batch.count,
                                  .first_input = batch.range.first,
                                  .inputs = inputs,
                                  .slots =
                                      column_.taken_slots() != nullptr ? static_cast<std::size_t>(column_.width) : 1};
    fill_batch(batch, kernel_, rows, arguments_in(batch, column_, 0, inputs));
  }

private:
  host::Kernel kernel_;
  const Column& column_;
  /// The row that a recurrence's instance expects.
  std::int64_t next_ = -endless;
};

class Indices final : public Operation {
public:
  void run(Batch& batch) override {
    auto* const out = batch.out.values<double>();
    for (std::size_t row = 0; row < batch.count; ++row)
      out[row] = static_cast<double>(batch.range.first + static_cast<std::int64_t>(row));
  }
};

} // namespace

OperationPointer make_operation(const recipe::Call& recipe, const Column& column) {
  return std::make_unique<Call>(
      recipe.prepared ? host::Kernel(*recipe.prepared) : host::Kernel(*recipe.function, *recipe.overload), column);
}

OperationPointer make_operation(const recipe::Recur& recipe, const Column& column) {
  const auto instance = [&] { return std::make_unique<Call>(host::Kernel(*recipe.prepared), column); };
  return recipe.frames.fading == 0 ? instance() : make_warming_up(column, instance);
}

OperationPointer make_operation(const recipe::Index& /*recipe*/, const Column& /*column*/) {
  return std::make_unique<Indices>();
}

} // namespace rql::engine
