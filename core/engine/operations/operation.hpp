// An operation makes one batch of a column from slices of its operands.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

#include "core/engine/column.hpp"
#include "core/engine/operations/workspace.hpp"

namespace rql::engine {

struct Batch {
  Range range;
  /// Its values: the rows of the range times the column's width.
  std::size_t count;
  /// Each holds just what the column's reads() gives for the range.
  std::span<const Slice> operands;
  Buffer& out;
  Workspace& workspace;
  /// For a column with Bounds: where its operands end.
  std::int64_t end = endless;
  /// What mask() gives, once it has been called.
  std::uint8_t* made_mask = nullptr;

  const Kernels& kernels() const { return workspace.kernels; }

  /// The part of a range of the operands' rows that exists. It is empty, but within the range, if none does.
  Range existing(Range rows, const Bounds& bounds) const {
    const std::int64_t first = std::clamp(bounds.first, rows.first, rows.end);
    return {first, std::clamp(end, first, rows.end)};
  }

  bool any_nulls() const {
    return std::ranges::any_of(operands, [](const Slice& operand) { return operand.valid != nullptr; });
  }

  /// The denominator of every row of every operand, or 0 if they differ.
  std::int32_t shared_denominator() const;

  /// The result's mask. The first call makes it, with no NULL, so a batch that has none never pays for one.
  std::uint8_t* mask() {
    if (made_mask == nullptr) made_mask = static_cast<std::uint8_t*>(std::memset(out.valid(), 1, count));
    return made_mask;
  }

  /// Gives the result a mask, which is NULL wherever an operand is.
  std::uint8_t* inherited_mask();

  /// The same, at no cost if no operand has a NULL.
  void inherit_nulls() {
    if (any_nulls()) inherited_mask();
  }

  /// Zeroes the rows that are NULL, and adds the batch to the column. Every denominator must be positive, even under a
  /// NULL or in a row that nothing wants, since kernels divide by those without looking at the mask.
  void commit();
};

/// Each Evaluator has its own, so it may keep state. But batches need not follow one another.
class Operation {
public:
  virtual ~Operation() = default;
  virtual void run(Batch& batch) = 0;

  /// Whether a result, or a product within a fold, has become NULL for not fitting its type.
  bool overflowed = false;
  bool products_overflowed = false;
  /// Whether the last frame that a recurrence has begun had too many NULLs in its warm-up.
  bool is_in_gap = false;
};

using OperationPointer = std::unique_ptr<Operation>;

// The column outlives its operation. A Load has none, because load() fills all of a source's together.
OperationPointer make_operation(const recipe::Constant& recipe, const Column& column);
OperationPointer make_operation(const recipe::Load& recipe, const Column& column);
OperationPointer make_operation(const recipe::Resample& recipe, const Column& column);
OperationPointer make_operation(const recipe::Interleave& recipe, const Column& column);
OperationPointer make_operation(const recipe::Flatten& recipe, const Column& column);
OperationPointer make_operation(const recipe::Convert& recipe, const Column& column);
OperationPointer make_operation(const recipe::Apply& recipe, const Column& column);
OperationPointer make_operation(const recipe::Fuse& recipe, const Column& column);
OperationPointer make_operation(const recipe::Call& recipe, const Column& column);
OperationPointer make_operation(const recipe::Index& recipe, const Column& column);
OperationPointer make_operation(const recipe::Recur& recipe, const Column& column);
OperationPointer make_operation(const recipe::Summarise& recipe, const Column& column);
OperationPointer make_operation(const recipe::Pad& recipe, const Column& column);
OperationPointer make_operation(const recipe::Operate& recipe, const Column& column);
OperationPointer make_operation(const recipe::Mask& recipe, const Column& column);
OperationPointer make_operation(const recipe::Gather& recipe, const Column& column);
OperationPointer make_operation(const recipe::Pick& recipe, const Column& column);
OperationPointer make_operation(const recipe::Stack& recipe, const Column& column);
OperationPointer make_operation(const recipe::Spread& recipe, const Column& column);
OperationPointer make_operation(const recipe::Fold& recipe, const Column& column);
OperationPointer make_operation(const recipe::Window& recipe, const Column& column);
OperationPointer make_operation(const recipe::Across& recipe, const Column& column);
OperationPointer make_operation(const recipe::WholeWindow& recipe, const Column& column);
OperationPointer make_operation(const recipe::Pack& recipe, const Column& column);
OperationPointer make_operation(const recipe::Fire& recipe, const Column& column);

/// For a column that takes_slots_apart().
OperationPointer make_slot_by_slot(const Column& column);
/// For one that is_gated.
OperationPointer make_gated(const Column& column);

inline OperationPointer make_operation(const Column& column) {
  if (column.is_gated && !column.is<recipe::Pack>()) return make_gated(column);
  if (column.takes_slots_apart()) return make_slot_by_slot(column);
  return std::visit([&](const auto& recipe) { return make_operation(recipe, column); }, column.recipe);
}

/// The type in which kernels see a column's values: for a RATIONAL, its numerators.
constexpr Type lane_type(Type type) { return type == Type::rational ? Type::integer : type; }

} // namespace rql::engine
