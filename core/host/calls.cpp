#include "core/host/calls.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/spacing.hpp"
#include "core/plan/streams.hpp"

namespace rql::host {
namespace {

using plan::NodeId;

const Function& function_called(const plan::Plan& plan, const Functions& functions, NodeId call) {
  const Function* const function = functions.find(plan::name(plan, call));
  if (function == nullptr || !can_call(plan.kind(call), function->form))
    throw std::invalid_argument(
        fmt::format("this '{}' node names no function of its form", plan::name_of(plan.kind(call))));
  return *function;
}

bool is_block_aggregate(const plan::Plan& plan, NodeId node) {
  return plan.kind(node) == Kind::aggregate_call && !plan.has(node, Key::rows);
}

/// Whether a call under EVERY gets one row for each block, because it stands in a rule or around a block aggregate.
bool sees_blocks(const plan::Plan& plan, NodeId call) {
  if (is_block_aggregate(plan, call)) return false;
  const bool has_rules = !plan::rules(plan, plan.owner(call)).empty();
  for (NodeId above = call; has_rules && above != NodeId::none; above = plan.parent(above))
    if (plan.kind(above) == Kind::rule) return true;
  bool found = false;
  plan.for_each(call, [&](NodeId node) { found |= node != call && is_block_aggregate(plan, node); });
  return found;
}

/// Why a call cannot stand in the list of a SELECT with WHERE; empty if it can.
std::string needs_every_record(const PreparedCall& call) {
  const Function& function = call.function();
  if (!call.facts().sections.empty() || !call.facts().taps.empty())
    return fmt::format("the filter '{}' would see only the records that WHERE keeps\n"
                       "filter in a SELECT of its own, and put the WHERE on the stream that reads it",
                       function.name);
  if (function.form == Form::recurrence && call.skips_nulls() && std::ranges::count(call.site().durations, true) != 0)
    return fmt::format("'{}' steps only at the records that WHERE keeps, so it cannot take a duration\n"
                       "give it a number that holds for each record, or use a window, as in mean(x : 10s)",
                       function.name);
  return {};
}

} // namespace

std::span<const NodeId> arguments_of(const plan::Plan& plan, NodeId call) {
  const std::span<const NodeId> operands = plan.operands(call);
  return {operands.begin(),
          std::ranges::find_if(operands, [&](NodeId each) { return plan.kind(each) == Kind::setting; })};
}

std::vector<OptionValue> settings_of(const plan::Plan& plan, NodeId call) {
  std::vector<OptionValue> settings;
  for (const NodeId setting : plan.operands(call).subspan(arguments_of(plan, call).size()))
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, std::string_view>)
            settings.emplace_back(std::string(value));
          else if constexpr (std::is_same_v<T, NodeId> || std::is_same_v<T, std::monostate>)
            throw std::invalid_argument("a setting holds neither a number nor text");
          else
            settings.emplace_back(std::in_place_type<T>, value);
        },
        plan.get(setting, Key::value));
  return settings;
}

void describe_settings(const plan::Plan& plan, NodeId call, CallSite& site) {
  site.durations.clear();
  site.lists.clear();
  for (const NodeId setting : plan.operands(call).last(site.settings.size())) {
    site.durations.push_back(plan.has(setting, Key::in_seconds));
    site.lists.emplace_back(plan.text(setting, Key::numbers));
  }
}

Preparation prepare(const plan::Plan& plan, NodeId call, const Function& function, const RqlOverload& overload,
                    CallSite site) {
  const std::span<const NodeId> settings = plan.operands(call).last(site.settings.size());
  describe_settings(plan, call, site);
  try {
    return {std::make_shared<const PreparedCall>(function, overload, std::move(site))};
  } catch (const PreparedCall::Refusal& refusal) {
    return {nullptr, refusal.reason, refusal.setting < settings.size() ? settings[refusal.setting] : call};
  }
}

std::int64_t block_width(const plan::Plan& plan, NodeId every, const Fraction& input_interval) {
  constexpr std::int64_t long_block = 1 << 16;
  if (plan.has(every, Key::runs) || plan.has(every, Key::whole)) return long_block;
  if (!plan.has(every, Key::uneven)) return plan.integer(every, Key::step, 1);
  return static_cast<std::int64_t>((plan.fraction(every, Key::duration) / input_interval).ceil());
}

Preparation prepare_call(const plan::Plan& plan, const Functions& functions, NodeId call,
                         std::span<const Shape> operands) {
  if (plan.has(call, Key::aggregate)) return {};
  const Function& function = function_called(plan, functions, call);
  if (!function.has_life_cycle) return {};
  const NodeId stream = plan.owner(call);
  if (stream == NodeId::none || !plan.has(stream, Key::interval) || plan.kind(stream) == Kind::source)
    throw std::invalid_argument("a call can be prepared only within a stream whose interval is known");

  const auto [overload, typing] =
      resolve(function, operands.first(std::min(operands.size(), arguments_of(plan, call).size())), 0);
  if (!typing) return {nullptr, typing.refusal, call};

  CallSite site{settings_of(plan, call), plan.fraction(stream, Key::interval), plan.integer(call, Key::rows)};
  const NodeId from = plan::from(plan, stream);
  const bool is_by_block = plan.kind(from) == Kind::every && sees_blocks(plan, call);
  if (plan.kind(call) == Kind::across_call) {
    site = {settings_of(plan, call), 1, plan.integer(call, Key::width, 1), true};
  } else if (plan.kind(from) == Kind::every && !is_by_block) {
    site.interval = plan.has(from, Key::uneven)
                        ? plan.fraction(plan.referent(plan::reads(plan, stream)[0]), Key::interval)
                        : site.interval / plan.integer(from, Key::step, 1);
    site.covers_blocks = is_block_aggregate(plan, call);
    if (site.covers_blocks) site.width = block_width(plan, from, site.interval);
  }
  const bool is_operator = function.form == Form::stream_operator;
  if (is_operator && !function.takes_width) site.width = 1;
  Preparation prepared = prepare(plan, call, function, *overload, std::move(site));
  if (prepared.call && is_operator) {
    const PreparedCall::Operation& declared = prepared.call->operation();
    if (declared.interval == prepared.call->site().interval && declared.slots == 0) return prepared;
    return {
        nullptr,
        fmt::format("'{0}' changes the {1}, so it cannot stand in an expression\nit goes in FROM, as in FROM {0}({2})",
                    function.name, declared.slots == 0 ? "rate" : "slots", function.arguments),
        call};
  }
  if (prepared.call && (prepared.call->slots().count > 1 || prepared.call->slots().results > function.results))
    return {nullptr,
            fmt::format("with these settings '{}' gives several values, so only a pass can call it", function.name),
            call};
  std::string refusal = prepared.call && !is_by_block ? needs_every_record(*prepared.call) : "";
  return !refusal.empty() && plan::has_where(plan, stream) ? Preparation{nullptr, std::move(refusal), call} : prepared;
}

Preparation prepare_operator(const plan::Plan& plan, const Functions& functions, NodeId call, const Fraction& interval,
                             std::int64_t slots) {
  const Function& function = function_called(plan, functions, call);
  if (function.takes_width)
    return {nullptr,
            fmt::format("'{0}' takes a width, so it cannot stand in FROM\nit goes in the list, as in SELECT {0}({1})",
                        function.name, function.arguments),
            call};
  CallSite site{settings_of(plan, call), interval, slots};
  if (const std::optional<SlotAxis> axis = plan::operand_axis(plan, call, slots)) site.axis = text_of_axis(*axis);
  return prepare(plan, call, function, *function.descriptor->overloads[0], std::move(site));
}

} // namespace rql::host
