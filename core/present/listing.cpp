#include "core/present/listing.hpp"

#include "core/plan/streams.hpp"
#include "core/present/programs.hpp"

namespace rql::present {

using plan::NodeId;
using plan::Plan;

namespace {

void write_heading(TextOutput& out, const Plan& plan, NodeId stream) {
  out.write(plan::name(plan, stream));
  if (plan.has(stream, Key::instances)) out.write("[", plan.integer(stream, Key::instances), "]");
  out.write("(", plan.has(stream, Key::interval) ? plan.fraction(stream, Key::interval).to_string() : "?", ")");
  if (const std::int64_t tail = plan.integer(stream, Key::tail)) out.write("\ttail=", tail);
  if (const std::int64_t origin = plan.integer(stream, Key::origin)) out.write("\torigin=", origin);
  if (plan.has(stream, Key::path)) out.write("\t", plan.text(stream, Key::path));
  if (plan.has(stream, Key::timeout)) out.write("\ttimeout=", plan.fraction(stream, Key::timeout).to_string());
  out.write("\n");
}

void write_expression(TextOutput& out, const Plan& plan, NodeId holder) {
  if (const NodeId expression = plan::expression_in(plan, holder); expression != NodeId::none)
    write_program(out, plan, expression, "\t\t", "\n");
}

void write_field(TextOutput& out, const Plan& plan, NodeId field) {
  out.write("\t", plan.has(field, Key::name) ? plan::name(plan, field) : "?", ": ",
            name_of(plan::shape(plan, field).type), "\n");
  write_expression(out, plan, field);
}

void write_window_group(TextOutput& out, const Plan& plan, NodeId group) {
  const NodeId argument = plan::expression_in(plan, group);
  const bool is_lone_reference = plan.kind(argument) == Kind::input_slot || plan.kind(argument) == Kind::stream_slot;
  out.write("\tWINDOW ", plan.position(group), ": ", inputs(plan, plan.owner(group)).front());
  if (is_lone_reference) out.write("[", plan.integer(argument, Key::slot), "]");
  out.write(" rows=", plan.integer(group, Key::rows), "\n");
  if (!is_lone_reference) write_expression(out, plan, group);
}

void write_stream(TextOutput& out, const Plan& plan, NodeId stream) {
  write_heading(out, plan, stream);
  if (plan.kind(stream) != Kind::source) write_program(out, plan, plan::from(plan, stream), "\t:- ", "\n");
  for (const NodeId field : plan::fields(plan, stream)) write_field(out, plan, field);
  for (const NodeId group : plan::window_groups(plan, stream)) write_window_group(out, plan, group);
  for (const NodeId rule : plan::rules(plan, stream)) {
    out.write("\tRULE ", plan::name(plan, rule), "\n");
    write_expression(out, plan, rule);
    out.write("\t\t", action(plan, rule), "\n");
  }
}

void write_definition(TextOutput& out, const Plan& plan, NodeId definition) {
  const std::span<const NodeId> parts = plan.operands(definition);
  out.write("DEFINE ", plan::name(plan, definition));
  if (plan.has(definition, Key::path)) out.write("\t", plan.text(definition, Key::path));
  out.write("\n");
  for (const NodeId parameter : plan.operands(parts[0])) {
    out.write("\tPARAMETER ", plan::name(plan, parameter), "\n");
    write_expression(out, plan, parameter);
  }
  write_program(out, plan, parts.back(), "\t:- ", "\n");
  if (parts.size() == 2) return;
  for (const NodeId field : plan.operands(parts[1])) write_field(out, plan, field);
}

std::string write_plan(TextOutput out, const Plan& plan) {
  for (const NodeId node : plan.operands(plan.root())) {
    if (is_stream(plan.kind(node))) {
      write_stream(out, plan, node);
    } else if (plan.kind(node) == Kind::definition) {
      write_definition(out, plan, node);
    } else {
      out.write(plan::name(plan, node), "\t", plan.text(node, Key::value), "\n");
    }
  }
  return out.finish();
}

} // namespace

std::string listing(const Plan& plan) { return write_plan(TextOutput(), plan); }
void write_listing(const Plan& plan, const plan::Sink& sink) { write_plan(TextOutput(sink), plan); }

} // namespace rql::present
