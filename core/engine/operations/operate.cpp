// A plugin's stream operator.
#include <cstring>

#include "core/engine/operations/operation.hpp"
#include "core/host/kernel.hpp"

namespace rql::engine {
namespace {

class StreamOperator final : public Operation {
public:
  StreamOperator(const recipe::Operate& recipe, const Column& column)
      : kernel_(*recipe.prepared), reach_(recipe.reach), first_(recipe.first), step_(recipe.step), phase_(recipe.phase),
        width_(column.width) {}

  void run(Block& block) override {
    const Range read = reach_.of(block.range);
    const auto size = static_cast<std::size_t>(read.size());
    const auto missing = static_cast<std::size_t>(std::clamp<std::int64_t>(first_ - read.first, 0, read.size()));
    const std::span arguments(block.workspace.scratch<RqlColumn>(block.operands.size()), block.operands.size());
    for (std::size_t slot = 0; slot < arguments.size(); ++slot)
      arguments[slot] = {padded(block, block.operands[slot], missing, size), nullptr, nullptr, 1};
    if (step_ == 1) {
      kernel_.call({block.count / width_, read.first, size, block.range.first}, arguments,
                   {block.out.values(), block.workspace.scratch<std::uint8_t>(block.count)});
    } else {
      compute_one_by_one(block, arguments, read.first);
    }

    if (!block.any_nulls()) return;
    auto* const mask = static_cast<std::uint8_t*>(std::memset(block.out.valid(), 1, block.count));
    for (const Slice& operand : block.operands)
      if (operand.valid != nullptr)
        spread_nulls({operand.valid, size - missing}, std::max(read.first, first_), mask, block.range);
  }

private:
  /// An operator computes only consecutive records. The arguments begin at the operand's record `at`.
  void compute_one_by_one(Block& block, std::span<RqlColumn> arguments, std::int64_t at) {
    std::uint8_t* const valid = block.workspace.scratch<std::uint8_t>(width_);
    double* values = block.out.values<double>();
    for (std::int64_t index = block.range.first; index < block.range.end; ++index, values += width_) {
      const Range read = reach_.of({index, index + 1});
      for (RqlColumn& each : arguments) each.values = static_cast<const double*>(each.values) + (read.first - at);
      at = read.first;
      kernel_.call({1, at, static_cast<std::size_t>(read.size()), index * step_ + phase_}, arguments, {values, valid});
    }
  }

  /// The operand's values after so many zeros, which stand for the records before its first.
  static const void* padded(Block& block, const Slice& operand, std::size_t missing, std::size_t size) {
    if (missing == 0) return operand.values;
    double* const values = block.workspace.scratch<double>(size, 0);
    std::copy_n(operand.as<double>(), size - missing, values + missing);
    return values;
  }

  /// Clears the mask of each record that reads a NULL. `valid` begins at the operand's record `first`.
  void spread_nulls(std::span<const std::uint8_t> valid, std::int64_t first, std::uint8_t* mask, Range records) const {
    std::int64_t done = records.first;
    for (auto gap = valid.begin(); (gap = std::find(gap, valid.end(), 0)) != valid.end();) {
      const std::int64_t from = std::max(done, reach_.first_reading(first + (gap - valid.begin())));
      gap = std::find(gap, valid.end(), 1);
      done = std::min(records.end, by_oldest(reach_).first_reading(first + (gap - valid.begin())));
      if (from < done) std::memset(mask + (from - records.first) * width_, 0, (done - from) * width_);
    }
  }

  host::Kernel kernel_;
  Reach reach_;
  std::int64_t first_, step_, phase_;
  std::size_t width_;
};

} // namespace

OperationPointer make_operation(const recipe::Operate& recipe, const Column& column) {
  return std::make_unique<StreamOperator>(recipe, column);
}

} // namespace rql::engine
