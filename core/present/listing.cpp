#include "core/present/listing.hpp"

#include <iterator>

#include <fmt/core.h>

#include "core/plan/streams.hpp"
#include "core/present/programs.hpp"

namespace rql::present {

using plan::NodeId;
using plan::Plan;

namespace {

void append_heading(std::string& out, const Plan& plan, NodeId stream) {
  const auto end = std::back_inserter(out);
  out += plan::name(plan, stream);
  if (plan.has(stream, Key::instances)) fmt::format_to(end, "[{}]", plan.integer(stream, Key::instances));
  fmt::format_to(end, "({})", plan.has(stream, Key::interval) ? plan.fraction(stream, Key::interval).to_string() : "?");
  if (const std::int64_t tail = plan.integer(stream, Key::tail)) fmt::format_to(end, "\ttail={}", tail);
  if (const std::int64_t origin = plan.integer(stream, Key::origin)) fmt::format_to(end, "\torigin={}", origin);
  if (plan.has(stream, Key::path)) fmt::format_to(end, "\t{}", plan.text(stream, Key::path));
  out += '\n';
}

void append_expression(std::string& out, const Plan& plan, NodeId holder) {
  if (!plan.operands(holder).empty()) append_program(out, plan, plan.operands(holder).front(), "\t\t", "\n");
}

void append_window_group(std::string& out, const Plan& plan, NodeId group) {
  const NodeId argument = plan.operands(group).front();
  const bool is_lone_reference = plan.kind(argument) == Kind::input_slot || plan.kind(argument) == Kind::stream_slot;
  fmt::format_to(std::back_inserter(out), "\tWINDOW {}: {}{} rows={}\n", plan.position(group),
                 plan.text(plan::from(plan, plan.owner(group)), Key::stream),
                 is_lone_reference ? fmt::format("[{}]", plan.integer(argument, Key::slot)) : "",
                 plan.integer(group, Key::rows));
  if (!is_lone_reference) append_expression(out, plan, group);
}

void append_stream(std::string& out, const Plan& plan, NodeId stream) {
  append_heading(out, plan, stream);
  if (plan.kind(stream) != Kind::source) append_program(out, plan, plan::from(plan, stream), "\t:- ", "\n");
  for (const NodeId field : plan::fields(plan, stream)) {
    out.append("\t").append(plan.has(field, Key::name) ? plan::name(plan, field) : "?");
    out.append(": ").append(name_of(plan::shape(plan, field).type)).append("\n");
    append_expression(out, plan, field);
  }
  for (const NodeId group : plan::window_groups(plan, stream)) append_window_group(out, plan, group);
  for (const NodeId rule : plan::rules(plan, stream)) {
    out.append("\tRULE ").append(plan::name(plan, rule)).append("\n");
    append_expression(out, plan, rule);
    out.append("\t\t").append(action(plan, rule)).append("\n");
  }
}

} // namespace

std::string listing(const Plan& plan) {
  std::string out;
  for (const NodeId node : plan.operands(plan.root())) {
    if (is_stream(plan.kind(node))) {
      append_stream(out, plan, node);
    } else {
      out.append(plan::name(plan, node)).append("\t").append(plan.text(node, Key::value)).append("\n");
    }
  }
  return out;
}

} // namespace rql::present
