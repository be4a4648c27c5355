// The parser makes a `call` of whatever looks like one. This pass asks each function for its form, and turns the calls
// of aggregates and recurrences into nodes of their own kinds, which no later pass can take for pure. Under EVERY it
// does the same for MIN, MAX, AVG and SUMC without a width. Names and arities are left to checkFunctionCalls.
#include <rql/pass.hpp>

#include "aggregate_rules.hpp"

namespace {

using namespace rql;

bool has_width(Expr call) { return call.has(Key::length) || call.has(Key::duration); }

void resolve(Plan plan, Expr call) {
  Form form = plan.form(call.name());
  // Whether an operator can stand in an expression depends on its settings, so resolveLookAhead sees to that.
  if (form.kind == Kind::operator_call) form.kind = Kind::recurrence_call;
  if (call.has(Key::latest) &&
      (plan.is_expanded(call.name()) || (form.kind != Kind{} && form.kind != Kind::aggregate_call))) {
    error(call, "Stream '{}' gives '{}' a window from one offset to another, which only an aggregate takes",
          Stream::holding(call).name(), call.name());
    return;
  }
  if (form.kind == Kind{} || (form.kind == Kind::call && !form.takes_index) || plan.is_expanded(call.name())) return;
  const auto refuse = [&](std::string_view why) {
    return error(call, "Stream '{}' calls '{}'{}", Stream::holding(call).name(), call.name(), why);
  };
  if (form.kind == Kind::recurrence_call && has_width(call) != plan.callee(call.name()).takes_width) {
    refuse(has_width(call) ? ", which takes no width" : " without a width")
        .help("write {}({})", call.name(), form.arguments);
    return;
  }

  if (std::vector<Node> operands = call.Node::operands();
      form.takes_index && (operands.empty() || !operands.front().is(Kind::record_index))) {
    operands.insert(operands.begin(), Node::create(Kind::record_index, {}, call));
    call.set_operands(operands);
  }
  if (form.kind == Kind::call) return;
  call.set_kind(form.kind);
  if (const auto rows = call.find<std::int64_t>(Key::length)) {
    if (*rows <= 0 && form.kind == Kind::aggregate_call) refuse(" with a width that must be greater than zero");
    call.set(Key::rows, *rows).unset(Key::length);
  }
}

/// A helper that has a record for each block is joined to the query's input, where it repeats that record throughout
/// the block. Read through an aggregate, it comes at the rate of the blocks again, as a filter over it must see it.
void read_helpers_by_block(Plan plan) {
  const auto has_blocks = [](Stream stream) {
    return stream && !stream.is(Kind::source) && stream.from().is(Kind::every);
  };
  if (std::ranges::none_of(plan.streams(Kind::substrate), has_blocks)) return;
  const std::string last(plan.callee("rql.last").name);
  for (const Expr reference : plan.expressions(Kind::reference)) {
    const Stream read = plan.find(reference.name());
    const Stream reader = Stream::holding(reference);
    if (!has_blocks(read) || !read.is(Kind::substrate) || read == reader || !has_blocks(reader)) continue;
    if (const Node user = reference.parent();
        !user.is(Kind::aggregate_call) || user.find<std::string_view>(Key::name) != last)
      reference.replace_with(Expr::call(last, {reference.clone()}));
  }
}

void resolve_call_forms(Plan plan) {
  read_helpers_by_block(plan);
  for (const Expr call : plan.expressions(Kind::call)) resolve(plan, call);
  for (const Expr reducer : plan.expressions(Kind::bare_reducer))
    if (reducer.operand_count() == 1 && Stream::holding(reducer).from().is(Kind::every))
      reducer.set_kind(Kind::aggregate_call);
  check_aggregates(plan);
}

} // namespace

RQL_PASS(.name = "resolveCallForms", .summary = "Tells aggregates and recurrences from scalar functions.",
         .establishes = {property::forms_resolved}, .run = resolve_call_forms, .level = 3)
