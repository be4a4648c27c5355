// A plugin's stream operator.
#include <cstring>

#include "core/engine/operations/grid.hpp"
#include "core/engine/operations/operation.hpp"
#include "core/host/kernel.hpp"

namespace rql::engine {
namespace {

class StreamOperator final : public Operation {
public:
  StreamOperator(const recipe::Operate& recipe, const Column& column)
      : kernel_(*recipe.prepared), reach_(recipe.reach), first_(recipe.first), step_(recipe.step), phase_(recipe.phase),
        width_(column.width), slots_(column.operands[0].width),
        combines_slots_(recipe.prepared->operation().slots != 0) {}

  void run(Block& block) override {
    const Range read = reach_.of(block.range);
    const auto size = static_cast<std::size_t>(read.size());
    const auto missing = static_cast<std::size_t>(std::clamp<std::int64_t>(first_ - read.first, 0, read.size()));
    const std::span arguments(block.workspace.scratch<RqlColumn>(block.operands.size()), block.operands.size());
    for (std::size_t slot = 0; slot < arguments.size(); ++slot)
      arguments[slot] = {padded(block, block.operands[slot], missing * slots_, size * slots_), nullptr, nullptr, 1};
    if (step_ == 1) {
      kernel_.call({block.count / width_, read.first, size * slots_, block.range.first, 1, slots_}, arguments,
                   {block.out.values(), block.workspace.scratch<std::uint8_t>(block.count)});
    } else {
      compute_one_by_one(block, arguments, read.first);
    }

    if (!block.any_nulls()) return;
    auto* const mask = static_cast<std::uint8_t*>(std::memset(block.out.valid(), 1, block.count));
    for (const Slice& operand : block.operands)
      for (std::size_t slot = 0; slot < slots_ && operand.valid != nullptr; ++slot)
        spread_nulls(mask_of_slot(block, operand, slot, size - missing), std::max(read.first, first_), mask, slot,
                     block.range);
  }

private:
  /// An operator computes only consecutive records. The arguments begin at the operand's record `at`.
  void compute_one_by_one(Block& block, std::span<RqlColumn> arguments, std::int64_t at) {
    std::uint8_t* const valid = block.workspace.scratch<std::uint8_t>(width_);
    double* values = block.out.values<double>();
    for (std::int64_t index = block.range.first; index < block.range.end; ++index, values += width_) {
      const Range read = reach_.of({index, index + 1});
      for (RqlColumn& each : arguments)
        each.values = static_cast<const double*>(each.values) + (read.first - at) * static_cast<std::int64_t>(slots_);
      at = read.first;
      kernel_.call({1, at, static_cast<std::size_t>(read.size()) * slots_, index * step_ + phase_, 1, slots_},
                   arguments, {values, valid});
    }
  }

  /// The operand's values after so many zeros, which stand for the records before its first.
  static const void* padded(Block& block, const Slice& operand, std::size_t missing, std::size_t size) {
    if (missing == 0) return operand.values;
    double* const values = block.workspace.scratch<double>(size, 0);
    std::copy_n(operand.as<double>(), size - missing, values + missing);
    return values;
  }

  std::span<const std::uint8_t> mask_of_slot(Block& block, const Slice& operand, std::size_t slot,
                                             std::size_t rows) const {
    if (slots_ == 1) return {operand.valid, rows};
    block.workspace.release_scratch();
    std::uint8_t* const valid = block.workspace.scratch<std::uint8_t>(rows);
    copy_grid(operand.valid + slot, {slots_, 1}, valid, {1, 1}, rows, 1);
    return {valid, rows};
  }

  /// Clears the mask of each value that reads a NULL in one slot. `valid` begins at the operand's record `first`.
  void spread_nulls(std::span<const std::uint8_t> valid, std::int64_t first, std::uint8_t* mask, std::size_t slot,
                    Range records) const {
    std::int64_t done = records.first;
    for (auto gap = valid.begin(); (gap = std::find(gap, valid.end(), 0)) != valid.end();) {
      const std::int64_t from = std::max(done, reach_.first_reading(first + (gap - valid.begin())));
      gap = std::find(gap, valid.end(), 1);
      done = std::min(records.end, by_oldest(reach_).first_reading(first + (gap - valid.begin())));
      if (combines_slots_ || width_ == 1) {
        if (from < done) std::memset(mask + (from - records.first) * width_, 0, (done - from) * width_);
      } else {
        for (std::int64_t record = from; record < done; ++record) mask[(record - records.first) * width_ + slot] = 0;
      }
    }
  }

  host::Kernel kernel_;
  Reach reach_;
  std::int64_t first_, step_, phase_;
  std::size_t width_;
  /// The values in a row of the operand, which is 1 unless the function takes all slots.
  std::size_t slots_;
  bool combines_slots_;
};

} // namespace

OperationPointer make_operation(const recipe::Operate& recipe, const Column& column) {
  return std::make_unique<StreamOperator>(recipe, column);
}

} // namespace rql::engine
