// The slots of the table that concern the forms of function, and columns.
#include "core/host/abi_text.hpp"
#include "core/host/calls.hpp"
#include "core/host/columns.hpp"
#include "core/host/table.hpp"
#include "core/plan/columns.hpp"

using namespace rql;

void RqlPlan::form(RqlText name, RqlCallForm* form) {
  const host::Function* const function = environment_.functions.find(host::from_abi(name));
  *form = {};
  if (function == nullptr) return;
  *form = {static_cast<RqlKind>(host::kind_of_call(function->form)), function->takes_index, function->has_life_cycle,
           function->parameters, host::to_abi(function->arguments)};
}

void RqlPlan::results(RqlText name, const char* const** names) {
  const host::Function* const function = environment_.functions.find(host::from_abi(name));
  *names = function != nullptr && function->results > 1 ? function->descriptor->results : nullptr;
}

void RqlPlan::set_kind(RqlNode node, RqlKind kind) { plan_.set_kind(resolve(node), Kind{kind}); }

void RqlPlan::check_call(RqlNode call, const RqlShape* operands, size_t count, uint32_t* accepted) {
  shapes_.clear();
  for (const RqlShape& each : std::span(operands, count)) shapes_.push_back({Type{each.type}, each.length});
  const host::Preparation prepared = host::prepare_call(plan_, environment_.functions, resolve(call), shapes_);
  *accepted = prepared.refused_at == NodeId::none;
  if (*accepted == 0) report_refusal(prepared.refused_at, prepared.refusal);
  if (!prepared.call || prepared.call->function().form != host::Form::stream_operator) return;
  const host::PreparedCall::Operation& declared = prepared.call->operation();
  for (const auto& [key, offset] : {std::pair(Key::earliest, declared.oldest), std::pair(Key::latest, declared.newest)})
    if (plan_.get(resolve(call), key) != plan::Value(offset)) plan_.set(resolve(call), key, offset);
}

void RqlPlan::add_column(RqlNode like, RqlNode operation, RqlNode* column) {
  const NodeId model = resolve(like);
  if (plan_.kind(model) != Kind::column) throw std::invalid_argument("a column can be added only beside another");
  const NodeId top = resolve(operation);
  const host::Row row = host::row_of(plan_, environment_.functions, top);
  *column = handle(plan::add_column(plan_, top,
                                    {row.shape, row.width, plan_.fraction(model, Key::interval),
                                     plan_.text(model, Key::stream), plan_.location(model)}));
}

std::shared_ptr<const host::PreparedCall> RqlPlan::prepared_call(NodeId call) {
  const Kind kind = plan_.kind(call);
  const bool is_call = kind == Kind::operate || (kind >= Kind::call && kind <= Kind::aggregate_call);
  if (!is_call || environment_.functions.find(plan_.text(call, Key::name)) == nullptr) return nullptr;
  const std::span<const NodeId> arguments = host::arguments_of(plan_, call);
  if (environment_.column_calls == nullptr) {
    shapes_.assign(arguments.size(), {Type::float64});
    return host::prepare_call(plan_, environment_.functions, call, shapes_).call;
  }
  shapes_.clear();
  for (const NodeId argument : arguments)
    shapes_.push_back(host::row_of(plan_, environment_.functions, argument).shape);
  try {
    return environment_.column_calls->resolve(plan_, call, shapes_).prepared;
  } catch (const Error&) {
    return nullptr;
  }
}

void RqlPlan::facts(RqlNode call, const RqlFacts** facts) {
  const NodeId node = resolve(call);
  auto& [stated, prepared] = facts_.emplace_back(detail::facts_to_abi({}), prepared_call(node));
  if (prepared) stated = detail::facts_to_abi(prepared->facts());
  if (plan_.kind(node) == Kind::call) stated.is_pointwise = 1;
  *facts = &stated;
}

void RqlPlan::takes_all_slots(RqlNode call, uint32_t* takes) {
  const std::shared_ptr<const host::PreparedCall> prepared = prepared_call(resolve(call));
  *takes = prepared && prepared->slots().takes_all && prepared->slots().count == 0;
}
