// The slots of the table that concern stream operators, and those that let a pass extend the language.
#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "core/host/abi_text.hpp"
#include "core/host/names.hpp"
#include "core/host/operator_calls.hpp"
#include "core/host/table.hpp"
#include "core/plan/blocks.hpp"
#include "core/plan/helper_streams.hpp"
#include "core/plan/streams.hpp"
#include "core/plan/substrates.hpp"

using namespace rql;

namespace {

void require_operand(const plan::Operator& from, std::size_t operand) {
  if (operand >= from.arity())
    throw std::invalid_argument(fmt::format("it asked about operand {} of a FROM that has {}", operand, from.arity()));
}

/// A copy of an expression that can stand in a helper with the same input as the stream that it comes from.
plan::NodeId transplanted(plan::Plan& plan, plan::NodeId expression, plan::NodeId helper, plan::NodeId query) {
  const plan::NodeId field = plan.create(Kind::field, {}, {plan.clone(expression)});
  std::vector<plan::NodeId> nodes;
  plan.postorder(field, nodes);
  for (const plan::NodeId node : nodes) {
    const Kind kind = plan.kind(node);
    // A query's own name stands for its input.
    if (const Key key = kind == Kind::reference ? Key::name : Key::stream;
        (kind == Kind::stream_slot || (kind == Kind::reference && !plan.operands(node).empty())) &&
        plan.text(node, key) == plan::name(plan, query))
      plan.set(node, key, plan::name(plan, helper));
    if (kind != Kind::window_result || !plan::is_computed(plan, query)) continue;
    const std::span<const plan::NodeId> groups = plan::window_groups(plan, query);
    if (const auto group = static_cast<std::size_t>(plan.integer(node, Key::group)); group < groups.size()) {
      plan.set(node, Key::group, std::ssize(plan::window_groups(plan, helper)));
      plan.append(plan::ComputedView(plan, helper).window_group_list, groups[group]);
    }
  }
  return field;
}

/// Whether an expression has a value only for each block of an EVERY.
bool is_of_blocks(const plan::Plan& plan, const host::Functions& functions, plan::NodeId expression) {
  bool found = false;
  plan.for_each(expression, [&](plan::NodeId node) {
    const Kind kind = plan.kind(node);
    if (kind == Kind::reference) {
      const plan::NodeId read = plan.find(plan::name(plan, node));
      found |= read != plan::NodeId::none && plan.kind(read) == Kind::substrate &&
               plan.kind(plan::from(plan, read)) == Kind::every;
    }
    if (plan.has(node, Key::rows) || plan.has(node, Key::length) || plan.has(node, Key::duration)) return;
    const host::Function* const function = kind == Kind::call ? functions.find(plan::name(plan, node)) : nullptr;
    found |= kind == Kind::aggregate_call || kind == Kind::bare_reducer ||
             (function != nullptr && function->form == host::Form::aggregate);
  });
  return found;
}

} // namespace

void RqlPlan::from_interval(RqlNode from, RqlRatio* interval) {
  const NodeId id = resolve(from);
  const Fraction found = plan::Operator(plan_, id).interval(layouts_.operands(id));
  *interval = {static_cast<std::int64_t>(found.numerator()), static_cast<std::int64_t>(found.denominator())};
}

void RqlPlan::reach(RqlNode from, size_t operand, RqlReach* reach) {
  const NodeId id = resolve(from);
  require_operand({plan_, id}, operand);
  const plan::Dependence dependence = layouts_.dependence(id, operand);
  const plan::Reach& found = dependence.reach;
  const std::int64_t offset = found.offset * found.ratio.result;
  *reach = {found.ratio.operand, found.ratio.result, found.oldest_phase + offset, found.newest_phase + offset,
            dependence.needed_phase + offset};
}

void RqlPlan::slot_source(RqlNode from, int64_t slot, size_t operand, RqlSlots* slots) {
  const plan::Operator operation(plan_, resolve(from));
  require_operand(operation, operand);
  const plan::Operands operands = layouts_.operands(operation.node());
  if (slot < 0 || slot >= operation.width(operands))
    throw std::invalid_argument(fmt::format("slot {} is outside a record of {}", slot, operation.width(operands)));
  const plan::Slots found = operation.source(slot, operand, operands);
  *slots = {found.first, found.count};
}

void RqlPlan::field_at(RqlNode stream, int64_t slot, RqlNode* field) {
  *field = handle(layouts_.field_at(resolve(stream), slot));
}

void RqlPlan::spell_out(RqlNode stream) { plan::spell_out(plan_, resolve(stream)); }

void RqlPlan::blocks(RqlNode query, const RqlBlock** blocks, size_t* count, int64_t* width) {
  const plan::Blocks found = plan::blocks_of(plan_, layouts_, resolve(query));
  blocks_.clear();
  for (const plan::Block& each : found.all)
    blocks_.push_back({handle(each.stream), each.offset, each.span.value_or(-1), each.mentions,
                       each.named_offset.value_or(-1), each.interleaved});
  *blocks = blocks_.data();
  *count = blocks_.size();
  *width = found.width;
}

void RqlPlan::prepare_operators(RqlNode from, uint32_t* accepted) {
  const host::Preparation refused = host::record_operators(plan_, layouts_, environment_.functions, resolve(from));
  *accepted = refused.refused_at == NodeId::none;
  if (*accepted == 0) report_refusal(refused.refused_at, refused.refusal);
}

void RqlPlan::substrate_name(RqlNode from, RqlText* name) { *name = keep(plan::substrate_name(plan_, resolve(from))); }

void RqlPlan::substrate_profile(RqlProfile* profile) {
  *profile = static_cast<RqlProfile>(plan::substrate_profile(plan_));
}

void RqlPlan::parse(RqlText text, RqlNode* expression) {
  *expression = handle_of_new(environment_.extensions.parse(plan_, host::from_abi(text)));
  environment_.extensions.has_raw_nodes = true;
}

void RqlPlan::add_helper(RqlNode at, RqlNode from, const RqlNode* expressions, size_t count, RqlNode* stream) {
  host::Extensions& extensions = environment_.extensions;
  const NodeId query = plan_.owner(resolve(at));
  NodeId clause = resolve(from);
  if (query == NodeId::none) throw std::invalid_argument("a helper must be added at a node that is in the plan");
  if (!plan::is_from(plan_.kind(clause))) throw std::invalid_argument("a helper needs a FROM expression");

  const auto fresh_name = [&] {
    std::string name;
    do name = plan::helper_name(++extensions.helpers);
    while (plan_.find(name) != NodeId::none);
    return name;
  };
  NodeId part = resolve(at);
  while (part != query && plan_.parent(part) != query) part = plan_.parent(part);
  const bool serves_rule = plan::is_computed(plan_, query) && part == plan::ComputedView(plan_, query).rule_list &&
                           clause == plan::from(plan_, query) && count > 0;
  if (serves_rule && extensions.from_is_recorded)
    throw std::invalid_argument("a helper for a rule must be added before FROM is recorded; leave out '.needs'");
  if (serves_rule) {
    clause = plan::input_for_rule(plan_, query, fresh_name(), resolve(expressions, count));
    created_.push_back(clause);
  }

  // A stream's own FROM comes with the names by which its expressions refer to the input.
  const NodeId holder = plan_.parent(clause);
  const plan::Attribute* const recorded = holder != NodeId::none ? plan_.attribute(holder, Key::written_from) : nullptr;
  NodeId written = recorded != nullptr ? recorded->node : clause;
  // Under EVERY, an expression without a block's aggregate has a value for each input record, and so must its helper.
  const auto has_blocks = [&](NodeId each) { return is_of_blocks(plan_, environment_.functions, each); };
  if (plan_.kind(clause) == Kind::every && holder == query && count > 0 &&
      std::ranges::none_of(resolve(expressions, count), has_blocks)) {
    clause = plan_.operands(clause).front();
    written = plan_.operands(written).front();
  }

  const std::string name = fresh_name();
  const Location location = plan_.location(resolve(at));
  const auto list = [this] { return plan_.create(Kind::list, {}); };
  const NodeId input = extensions.from_is_recorded
                           ? plan_.clone(clause)
                           : plan::without_unread_helpers(plan_, clause, resolve(expressions, count));
  const NodeId helper = plan_.create(Kind::substrate, location, {list(), input, list(), list()});
  plan_.set(helper, Key::name, std::string_view(name));
  plan_.set(helper, Key::profile, std::int64_t{RQL_PROFILE_MEMORY});
  if (extensions.from_is_recorded) plan_.set(helper, Key::written_from, plan_.clone(written));

  const NodeId fields = plan::ComputedView(plan_, helper).field_list;
  if (count == 0) plan_.append(fields, plan_.create(Kind::field, {}, {plan_.create(Kind::star, {})}));
  for (const NodeId expression : resolve(expressions, count))
    plan_.append(fields, transplanted(plan_, expression, helper, query));
  *stream = handle(plan_.append(plan_.root(), helper));

  extensions.has_raw_nodes = true;
  extensions.helped_streams.try_emplace({location.offset, location.size}, plan::name(plan_, query));
}

void RqlPlan::is_expanded(RqlText name, uint32_t* expanded) {
  const auto& pending = environment_.extensions.pending_macros;
  *expanded = !pending.empty() && pending.contains(lower_case(host::from_abi(name)));
}

/// The user has never heard of a helper, or of the substrates that its FROM is split into.
std::string RqlPlan::in_users_terms(std::string_view message) const {
  const auto& helped = environment_.extensions.helped_streams;
  std::string text(message);
  for (std::size_t start = 0; !helped.empty() && (start = text.find("STREAM_", start)) != std::string::npos; ++start) {
    const std::size_t size = text.find_first_of("'[.,: ", start) - start;
    const NodeId stream = plan_.find(std::string_view(text).substr(start, size));
    if (stream == NodeId::none || plan_.kind(stream) != Kind::substrate) continue;
    if (const auto found = helped.find({plan_.location(stream).offset, plan_.location(stream).size});
        found != helped.end())
      text.replace(start, size, found->second);
  }
  return text;
}
