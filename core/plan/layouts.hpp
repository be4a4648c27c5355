// The records of a plan: how many slots each has, of what shape, and what an operator is told of its operands.
#pragma once

#include <vector>

#include "core/plan/operators.hpp"
#include "core/value/typing.hpp"

namespace rql::plan {

/// Answers in constant time, or logarithmic for a source with arrays, and keeps up with edits to the plan.
/// A record is given as a stream in the plan, for its output, or as a split FROM, for the input that it yields.
/// Anything else, a slot outside the record included, throws std::invalid_argument.
class Layouts {
public:
  explicit Layouts(const Plan& plan) : plan_(plan) {}

  std::int64_t width(NodeId record);
  bool holds_text(NodeId stream) { return layout(stream).highest.type == Type::string; }

  /// Refuses only for arithmetic over strings. The type is none while a field has not been typed.
  value::Typing slot_shape(NodeId record, std::int64_t slot);

  /// Whether so many neighbouring slots are sure to have one shape.
  bool are_alike(NodeId record, std::int64_t first, std::int64_t count);

  /// The field of a stream that holds a slot.
  NodeId field_at(NodeId stream, std::int64_t slot);

  /// The stream that a split FROM reads first, or second.
  NodeId input(NodeId from, std::size_t side) const;

  /// The widths and intervals of the streams that a split FROM reads. An interval that is not known yet is 0.
  Operands operands(NodeId from);

  /// Which records of one of those streams it reads.
  Dependence dependence(NodeId from, std::size_t side) {
    return Operator(plan_, from).dependence(side, operands(from));
  }

private:
  struct Layout {
    std::uint32_t revision = 0;
    std::int64_t width = 0;
    Shape highest;
    /// The first slot of each field; empty if each takes one.
    std::vector<std::int64_t> starts;
  };

  Operands widths(const Operator& from);
  const Layout& layout(NodeId stream);

  const Plan& plan_;
  /// By position in the plan. Revisions are unique, so an entry left by another stream is never mistaken.
  std::vector<Layout> cache_;
};

} // namespace rql::plan
