// The rules about a stream's expressions that depend on the streams it reads, which must exist and be well formed.
#pragma once

#include "core/host/functions.hpp"
#include "core/pipeline/verifier/structure.hpp"
#include "core/plan/layouts.hpp"

namespace rql::pipeline::verifier {

class ProgramCheck {
public:
  ProgramCheck(const plan::Plan& plan, plan::Layouts& layouts, const host::Functions& functions)
      : plan_(plan), layouts_(layouts), functions_(functions) {}

  /// Every slot that is read exists.
  void check_slots(NodeId stream, const Body& body);

  /// Fields and window groups have the types that their expressions give.
  void check_shapes(NodeId stream);

  void check_conditions(NodeId stream);

  /// An interleave's operands match, slot by slot.
  void check_interleave(NodeId stream);

  /// A plugin's operator bears the facts that its plugin declares.
  void check_operator_call(NodeId stream);

private:
  void check_input(NodeId from);
  Shape shape_of(NodeId expression, Holds property);

  const plan::Plan& plan_;
  plan::Layouts& layouts_;
  const host::Functions& functions_;
  std::vector<Shape> stack_;
};

} // namespace rql::pipeline::verifier
