#include "core/pipeline/verifier/programs.hpp"

#include <stdexcept>

#include <rql/limits.hpp>

#include "core/host/operator_calls.hpp"
#include "core/host/shapes.hpp"
#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {

void ProgramCheck::check_slots(NodeId stream, const Body& body) {
  const auto check = [&](NodeId read, NodeId record, std::int64_t needed) {
    if (needed > 0 && needed > layouts_.width(record))
      fail(plan_, read, always, "there is a dangling reference: slot {} is outside a record of {}", needed - 1,
           layouts_.width(record));
  };
  check(body.last_input, plan::from(plan_, stream), body.inputs_needed);
  check(body.last_output, stream, body.outputs_needed);
}

void ProgramCheck::check_shapes(NodeId stream) {
  check_input(plan::from(plan_, stream));
  const auto check = [&](NodeId holder) {
    const Type given = shape_of(plan::expression_in(plan_, holder), holds::shapes).type;
    const Type stated = plan::shape(plan_, holder).type;
    if (given == stated) return;
    const std::string_view name =
        plan::is_like_fields(plan_, holder) ? plan::like_names(plan_, holder).front() : plan::name(plan_, holder);
    fail(plan_, holder, holds::shapes, "{} is {}, but its expression gives {}",
         plan_.kind(holder) == Kind::field ? fmt::format("the field '{}'", abridged(name)) : "a window group",
         name_of(stated), name_of(given));
  };
  for (const NodeId group : plan::window_groups(plan_, stream)) {
    check(group);
    if (plan::shape(plan_, group).type == Type::string) fail(plan_, group, holds::shapes, "a window group is a STRING");
  }
  for (const NodeId field : plan::fields(plan_, stream)) check(field);
}

/// Some operators make slots of their own, whether or not a field reads them.
void ProgramCheck::check_input(NodeId from) {
  using enum plan::Arrangement;
  const plan::Arrangement arrangement = plan::Operator(plan_, from).arrangement();
  if (arrangement == kept || arrangement == joined || arrangement == alternated) return;
  const value::Typing slot = layouts_.slot_shape(from, 0);
  if (!slot) fail(plan_, from, holds::shapes, "{}", slot.refusal);
  if (layouts_.width(from) * slot.shape.bytes() > limits::record_bytes)
    fail(plan_, from, holds::shapes, "a window is larger than the limit of {} MiB", limits::record_bytes >> 20);
}

void ProgramCheck::check_conditions(NodeId stream) {
  for (const NodeId rule : plan::rules(plan_, stream))
    shape_of(plan::RuleView(plan_, rule).condition, holds::conditions_typed);
}

void ProgramCheck::check_interleave(NodeId stream) {
  const NodeId from = plan::from(plan_, stream);
  if (plan_.kind(from) != Kind::interleave) return;
  const NodeId a = layouts_.input(from, 0);
  const NodeId b = layouts_.input(from, 1);
  const auto is_text = [&](NodeId record, std::int64_t slot) {
    return layouts_.slot_shape(record, slot).shape.type == Type::string;
  };
  const std::int64_t width = layouts_.width(a);
  if (width != layouts_.width(b))
    fail(plan_, from, holds::constraints_checked, "# has operands of {} and {} slots", width, layouts_.width(b));
  if (!layouts_.holds_text(a) && !layouts_.holds_text(b)) return;
  for (std::int64_t slot = 0; slot < width; ++slot)
    if (is_text(a, slot) != is_text(b, slot))
      fail(plan_, from, holds::constraints_checked, "# pairs a STRING with a number in slot {}", slot);
}

void ProgramCheck::check_operator_call(NodeId stream) {
  const NodeId from = plan::from(plan_, stream);
  if (plan_.kind(from) != Kind::operator_call) return;
  std::string mismatch;
  try {
    mismatch = host::operator_mismatch(plan_, layouts_, functions_, from);
  } catch (const std::invalid_argument& error) {
    mismatch = error.what();
  }
  if (!mismatch.empty())
    fail(plan_, from, holds::constraints_checked, "the operator '{}' cannot run: {}", abridged(plan::name(plan_, from)),
         mismatch);
}

Shape ProgramCheck::shape_of(NodeId expression, Holds property) {
  stack_.clear();
  plan_.for_each(expression, [&](NodeId node) {
    const std::size_t arity = plan_.operands(node).size();
    value::Typing typing;
    try {
      typing = host::result_shape(plan_, layouts_, functions_, node, std::span(stack_).last(arity));
    } catch (const std::invalid_argument& error) {
      typing.refusal = error.what();
    }
    if (!typing) fail(plan_, node, property, "an expression has no type: {}", typing.refusal);
    stack_.resize(stack_.size() - arity);
    stack_.push_back(typing.shape);
  });
  return stack_.back();
}

} // namespace rql::pipeline::verifier
