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
      : recipe_(recipe), declared_(recipe.prepared->operation()), kernel_(*recipe.prepared), width_(column.width),
        slots_(column.operands[0].width) {}

  void run(Batch& batch) override {
    const Range reach = recipe_.reach.of(batch.range);
    const Range there = batch.existing(reach, recipe_.bounds);
    const Range given = declared_.edges == RQL_EDGES_CUT ? there : reach;
    inputs_.clear();
    for (const Slice& operand : batch.operands)
      inputs_.push_back(given == there ? RqlColumn(operand) : padded(batch, operand, there, given));

    std::uint8_t* const valid = batch.workspace.scratch<std::uint8_t>(batch.count);
    // An operator computes only consecutive records.
    const std::int64_t at_once = recipe_.step == 1 ? batch.range.size() : 1;
    for (std::int64_t index = batch.range.first; index < batch.range.end; index += at_once) {
      const std::size_t at = (index - batch.range.first) * width_;
      if (!call({index, index + at_once}, given, {batch.out.values<double>() + at, valid + at})) continue;
      std::copy_n(valid + at, at_once * width_, batch.mask() + at);
    }

    for (const RqlColumn& input : inputs_) {
      if (declared_.sees_nulls || input.valid == nullptr) continue;
      for (std::size_t slot = 0; slot < slots_; ++slot)
        spread_nulls(mask_of_slot(input, slot, given.size()), given.first, batch.mask(), slot, batch.range);
    }
  }

private:
  /// The inputs hold the rows that are `given`. Says whether the operator has marked its NULLs.
  bool call(Range records, Range given, const host::Kernel::Results& results) {
    const Range reach = recipe_.reach.of(records);
    const Range read{std::max(reach.first, given.first), std::min(reach.end, given.end)};
    const std::size_t skipped = (read.first - given.first) * slots_;
    arguments_.clear();
    for (const RqlColumn& input : inputs_)
      arguments_.push_back({static_cast<const double*>(input.values) + skipped,
                            declared_.sees_nulls && input.valid != nullptr ? input.valid + skipped : nullptr, nullptr,
                            1});
    return kernel_.call({static_cast<std::size_t>(records.size()), read.first, read.size() * slots_,
                         records.first * recipe_.step + recipe_.phase, 1, slots_},
                        arguments_, results);
  }

  /// The rows that are `there`, with what stands for the others that are `wanted`: copies of the nearest if the
  /// operator asks for that, zeros before the first if it pads, and otherwise NULLs.
  RqlColumn padded(Batch& batch, const Slice& operand, Range there, Range wanted) const {
    const bool repeats = declared_.edges == RQL_EDGES_REPEATED;
    const std::size_t size = wanted.size() * slots_;
    const std::size_t first = (there.first - wanted.first) * slots_;
    const std::size_t end = first + there.size() * slots_;
    const auto extended = [&]<class T>(const T* in) {
      T* const out = batch.workspace.scratch<T>(size, 0);
      std::copy_n(in, end - first, out + first);
      if (repeats) {
        for (std::size_t at = first; at-- > 0;) out[at] = out[at + slots_];
        for (std::size_t at = end; at < size; ++at) out[at] = out[at - slots_];
      }
      return out;
    };
    RqlColumn result{extended(operand.as<double>()), nullptr, nullptr, 1};
    if (operand.valid == nullptr && (repeats || (declared_.pads && end == size))) return result;
    std::uint8_t* const valid = extended(batch.workspace.mask_of(operand, end - first));
    if (declared_.pads && !repeats) std::fill_n(valid, first, 1);
    result.valid = valid;
    return result;
  }

  std::span<const std::uint8_t> mask_of_slot(const RqlColumn& input, std::size_t slot, std::size_t rows) {
    if (slots_ == 1) return {input.valid, rows};
    slot_mask_.resize(rows);
    copy_grid(input.valid + slot, {slots_, 1}, slot_mask_.data(), {1, 1}, rows, 1);
    return slot_mask_;
  }

  /// Clears the mask of each value that reads a NULL in one slot. `valid` begins at the operand's record `first`.
  void spread_nulls(std::span<const std::uint8_t> valid, std::int64_t first, std::uint8_t* mask, std::size_t slot,
                    Range records) const {
    std::int64_t done = records.first;
    for (auto gap = valid.begin(); (gap = std::find(gap, valid.end(), 0)) != valid.end();) {
      const std::int64_t from = std::max(done, recipe_.reach.first_reading(first + (gap - valid.begin())));
      gap = std::find(gap, valid.end(), 1);
      done = std::min(records.end, by_oldest(recipe_.reach).first_reading(first + (gap - valid.begin())));
      if (declared_.slots != 0 || width_ == 1) {
        if (from < done) std::memset(mask + (from - records.first) * width_, 0, (done - from) * width_);
      } else {
        for (std::int64_t record = from; record < done; ++record) mask[(record - records.first) * width_ + slot] = 0;
      }
    }
  }

  const recipe::Operate& recipe_;
  const host::PreparedCall::Operation& declared_;
  host::Kernel kernel_;
  std::size_t width_;
  /// The values in a row of the operand, which is 1 unless the function takes all slots.
  std::size_t slots_;
  /// Of the batch in hand, and of one call.
  std::vector<RqlColumn> inputs_, arguments_;
  std::vector<std::uint8_t> slot_mask_;
};

} // namespace

OperationPointer make_operation(const recipe::Operate& recipe, const Column& column) {
  return std::make_unique<StreamOperator>(recipe, column);
}

} // namespace rql::engine
