// Checks that the function of each f(ACROSS e) is an aggregate, and gives it the index that it may take. A call of
// axis() becomes an `axis_position`, unless a plugin has taken that name. Which slots and positions they stand for is
// left to expandSchemaWildcards.
#include <rql/names.hpp>
#include <rql/pass.hpp>

namespace {

using namespace rql;

void resolve_across_call(Plan plan, Expr call) {
  if (!call.has(Key::name)) return;
  const Form form = plan.form(call.name());
  if (form.kind != Kind{} && form.kind != Kind::aggregate_call) {
    error(call, "Stream '{}' calls '{}' with ACROSS, but only an aggregate can fold slots",
          Stream::holding(call).name(), call.name())
        .help("to apply it to each slot, leave out ACROSS");
  } else if (std::vector<Node> operands = call.Node::operands();
             form.takes_index && (operands.empty() || !operands.front().is(Kind::record_index))) {
    operands.insert(operands.begin(), Node::create(Kind::record_index, {}, call));
    call.set_operands(operands);
  }
}

void resolve_across(Plan plan) {
  for (const Expr call : plan.expressions(Kind::across_call)) resolve_across_call(plan, call);
  for (const Expr call : plan.expressions(Kind::call)) {
    if (lower_case(call.name()) != "axis" || plan.callee("axis").found || plan.is_expanded("axis")) continue;
    if (call.operand_count() != 0 || call.has(Key::length) || call.has(Key::duration)) {
      error(call, "Stream '{}' gives 'axis' an argument, but it takes none", Stream::holding(call).name())
          .help("axis() is the position of the slot that [_] stands for");
    } else {
      call.unset(Key::name);
      call.set_kind(Kind::axis_position);
    }
  }
}

} // namespace

RQL_PASS(.name = "resolveAcross", .summary = "Checks the calls with ACROSS, and finds those of axis().",
         .run = resolve_across, .level = 3)
