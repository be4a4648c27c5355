// Gives the slots of a wide column to operations that take one array for each.
//
// Recurrences, aggregates, windows and operators are written for one signal. A wide column has an operation of that
// kind for each of its slots, and each batch is transposed for them, a few slots at a time, and back. A fold, or an
// operator that combines slots, is one operation that takes all of them at once.
#include <cstring>

#include "core/engine/operations/grid.hpp"
#include "core/engine/operations/operation.hpp"

namespace rql::engine {
namespace {

/// The slots of one wide operand, each as a slice of its own.
class SlotSlices {
public:
  SlotSlices(const View& operand, bool has_history, Budget& budget)
      : width_(operand.width), transposed_(operand.shape.type, 1, 0, budget) {
    histories_.reserve(has_history ? width_ : 0);
    while (has_history && histories_.size() < width_) histories_.emplace_back(operand.shape.type, 1, 0, budget);
  }

  /// The rows that the batch in hand reads. Those that the last one read too are not transposed again.
  void start(const Slice& wide, Range read) {
    const Range held = histories_.empty() ? Range{} : histories_[0].held();
    goes_on_ = !held.empty() && held.first <= read.first && read.first <= held.end;
    wide_ = wide;
    read_ = read;
    fresh_ = {goes_on_ ? std::min(held.end, read.end) : read.first, read.end};
  }

  /// Makes these slots ready, in place of the last ones.
  void take(std::size_t first, std::size_t slots) {
    first_ = first;
    const std::size_t rows = fresh_.size();
    if (rows > 0) transpose(wide_, width_, (fresh_.first - read_.first) * width_ + first, rows, slots, transposed_);
    for (std::size_t slot = first; slot < first + slots && !histories_.empty(); ++slot) {
      if (!goes_on_) histories_[slot].restart(read_.first);
      if (rows > 0) histories_[slot].append(fresh_rows(slot), rows, read_.first);
    }
  }

  Slice operator[](std::size_t slot) const {
    return histories_.empty() ? fresh_rows(slot) : histories_[slot].slice(read_);
  }

private:
  /// A slot that has no NULL gets no mask, so that one gap in one channel does not slow the others.
  Slice fresh_rows(std::size_t slot) const {
    const auto start = static_cast<std::int64_t>(slot - first_) * fresh_.size();
    Slice slice = transposed_.slice({start, start + fresh_.size()});
    if (slice.valid != nullptr && std::memchr(slice.valid, 0, fresh_.size()) == nullptr) slice.valid = nullptr;
    return slice;
  }

  std::size_t width_;
  /// The fresh rows of the slots in hand, slot after slot.
  Buffer transposed_;
  std::vector<Buffer> histories_;
  Slice wide_ = {};
  Range read_;
  Range fresh_;
  bool goes_on_ = false;
  std::size_t first_ = 0;
};

/// What the two ways share. The operations are made for a column like the wide one, but with narrow operands.
class Transposing : public Operation {
protected:
  explicit Transposing(const Column& column) : column_(column), narrow_(column) {
    inputs_.reserve(column.operands.size());
    for (const View& operand : column.operands) inputs_.emplace_back(operand, !column.is_aligned(), budget_);
    for (View& operand : narrow_.operands) operand.width = 1;
  }

  void start(const Batch& batch) {
    for (std::size_t at = 0; at < inputs_.size(); ++at)
      inputs_[at].start(batch.operands[at], column_.reads(at, batch.range, batch.end));
  }

  void run_inner(Operation& operation, Batch& batch) {
    batch.workspace.release_scratch();
    operation.run(batch);
    overflowed |= operation.overflowed;
  }

  const Column& column_;
  Column narrow_;
  /// Threads take turns at an operation, so what it keeps cannot count against the budget of any one of them.
  Budget budget_;
  std::vector<SlotSlices> inputs_;
  std::vector<Slice> slices_;
};

class AllSlotsAtOnce final : public Transposing {
public:
  explicit AllSlotsAtOnce(const Column& column) : Transposing(column) {
    narrow_.operands.resize(column.operands[0].width, narrow_.operands[0]);
    // They must not pass for shifts of one column.
    for (ColumnId slot = 0; slot < narrow_.operands.size(); ++slot) narrow_.operands[slot].column = slot;
    slices_.resize(narrow_.operands.size());
    operation_ = make_operation(narrow_);
  }

  void run(Batch& batch) override {
    start(batch);
    inputs_[0].take(0, slices_.size());
    for (std::size_t slot = 0; slot < slices_.size(); ++slot) slices_[slot] = inputs_[0][slot];
    Batch inner{batch.range, batch.count, slices_, batch.out, batch.workspace, batch.end};
    run_inner(*operation_, inner);
  }

private:
  OperationPointer operation_;
};

class EachSlotApart final : public Transposing {
public:
  explicit EachSlotApart(const Column& column)
      : Transposing(column), each_(static_cast<std::size_t>(column.width / column.operands[0].width)),
        results_(column.shape.type, 1, 0, budget_) {
    narrow_.width = static_cast<std::int64_t>(each_);
    slices_.resize(column.operands.size());
    for (std::int64_t slot = 0; slot < column.operands[0].width; ++slot) operations_.push_back(make_operation(narrow_));
  }

  void run(Batch& batch) override {
    start(batch);
    const std::size_t rows = batch.range.size();
    for (std::size_t first = 0; first < operations_.size(); first += slots_at_once) {
      const std::size_t slots = std::min(slots_at_once, operations_.size() - first);
      for (SlotSlices& input : inputs_) input.take(first, slots);
      results_.restart(0);
      for (std::size_t slot = first; slot < first + slots; ++slot) {
        for (std::size_t at = 0; at < inputs_.size(); ++at) slices_[at] = inputs_[at][slot];
        results_.open(rows * each_, 0);
        Batch inner{batch.range, rows * each_, slices_, results_, batch.workspace, batch.end};
        run_inner(*operations_[slot], inner);
        inner.commit();
      }
      put_back(batch, first, slots);
    }
    is_in_gap = std::ranges::any_of(operations_, &Operation::is_in_gap);
  }

private:
  static constexpr std::size_t slots_at_once = 16;

  /// An aggregate has values only where a window ends.
  void put_back(Batch& batch, std::size_t first, std::size_t slots) {
    const auto* const summarise = column_.as<recipe::Summarise>();
    const WindowEnds ends = summarise != nullptr ? summarise->windows : WindowEnds{};
    const std::size_t rows = batch.range.size();
    const std::size_t width = operations_.size() * each_;
    const std::size_t step = ends.step;
    const std::size_t row = ends.from(batch.range.first) - batch.range.first;
    const auto copy = [&](const auto* from, auto* to) {
      for (std::size_t result = 0; result < each_ && row < rows; ++result)
        copy_grid(from + row * each_ + result, {step * each_, rows * each_},
                  to + row * width + result * operations_.size() + first, {step * width, 1},
                  (rows - row - 1) / step + 1, slots);
    };

    const Slice results = results_.slice(results_.held());
    with_lane_type(results_.type(), [&]<class T>(T* /*tag*/) { copy(results.as<T>(), batch.out.values<T>()); });
    if (results.valid != nullptr) copy(results.valid, batch.mask());
    if (results_.type() != Type::rational) return;
    if (first == 0) std::fill_n(batch.out.denominators(), batch.count, 1);
    copy(batch.workspace.denominators_of(results, rows * slots * each_), batch.out.denominators());
  }

  /// The results that an operation has in a row.
  std::size_t each_;
  std::vector<OperationPointer> operations_;
  /// Of the slots in hand, slot after slot.
  Buffer results_;
};

} // namespace

OperationPointer make_slot_by_slot(const Column& column) {
  const auto* const operate = column.as<recipe::Operate>();
  if (column.is<recipe::Fold>() || (operate != nullptr && operate->prepared->operation().slots != 0))
    return std::make_unique<AllSlotsAtOnce>(column);
  return std::make_unique<EachSlotApart>(column);
}

} // namespace rql::engine
