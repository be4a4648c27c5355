// The slots of records: how many there are, and of what shape.
#pragma once

#include <vector>

#include "core/plan/plan.hpp"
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

  /// Refuses only for a reducer over strings. The type is none while a field has not been typed.
  value::Typing slot_shape(NodeId record, std::int64_t slot);

private:
  struct Layout {
    std::uint32_t revision = 0;
    std::int64_t width = 0;
    Shape highest;
    /// The first slot of each field; empty if each takes one.
    std::vector<std::int64_t> starts;
  };

  NodeId stream_read_by(NodeId from, std::size_t operand) const;
  const Layout& layout(NodeId stream);
  Shape output_shape(NodeId stream, std::int64_t slot);

  const Plan& plan_;
  /// By position in the plan. Revisions are unique, so an entry left by another stream is never mistaken.
  std::vector<Layout> cache_;
};

} // namespace rql::plan
