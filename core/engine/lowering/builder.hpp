// Writes the nodes of a plan of columns.
#pragma once

#include <array>
#include <vector>

#include "core/engine/reach.hpp"
#include "core/plan/columns.hpp"
#include "core/value/scalar.hpp"

namespace rql::engine {

/// Neighbouring slots of a column, or a constant.
struct Slots {
  plan::NodeId of;
  Shape shape;
  std::int64_t count = 1;
  std::int64_t first = 0;
  /// Their row n is the column's row n + shift.
  std::int64_t shift = 0;

  Slots part(std::int64_t skipped, std::int64_t kept) const { return {of, shape, kept, first + skipped, shift}; }
};

class Builder {
public:
  explicit Builder(plan::Plan& columns) : plan(columns) {}
  Builder(const Builder&) = delete;
  ~Builder();

  plan::Plan& plan;
  /// What the next columns are for, and the time between their rows.
  std::string_view stream;
  Location location;
  Fraction interval;

  /// A floating view or constant.
  plan::NodeId operand(const Slots& slots);
  /// A floating operation.
  plan::NodeId operation(Kind kind, std::span<const Slots> operands = {});
  Slots column(plan::NodeId operation, Shape shape, std::int64_t width);

  Slots constant(const value::Scalar& value, Shape shape);
  bool is_constant(const Slots& slots) const { return plan.kind(slots.of) == Kind::constant; }

  /// The parts side by side. They have one shape.
  Slots stack(std::span<const Slots> parts);
  /// The values as a field of this shape holds them.
  Slots stored(const Slots& slots, Shape shape);
  /// NULL wherever the gate is not true.
  Slots mask(const Slots& slots, const Slots& gate) {
    return column(operation(Kind::mask, std::array{slots, gate}), slots.shape, slots.count);
  }
  /// A binary operator, on operands of one slot.
  Slots apply(Kind kind, const Slots& a, const Slots& b);
  /// The newest row in the reach of each row.
  Slots sample(Slots slots, const Reach& reach);

private:
  /// They float, and each use gets a copy.
  std::vector<plan::NodeId> constants_;
};

} // namespace rql::engine
