// The host's side of RqlCall. Nothing that the plugin declares is trusted.
#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include <fmt/core.h>
#include <rql/detail/lists.hpp>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"
#include "core/host/calls.hpp"
#include "core/host/facts.hpp"
#include "core/host/names.hpp"
#include "core/host/plugin_call.hpp"
#include "core/host/reason.hpp"

namespace rql::host {
namespace {

constexpr std::size_t whole_call = std::numeric_limits<std::size_t>::max();

/// Far beyond any reach that fits in memory, and small enough that adding a few of them cannot wrap.
constexpr std::int64_t farthest_phase = std::int64_t{1} << 60;

RqlSetting to_setting(const OptionValue& value) {
  if (const auto* const text = std::get_if<std::string>(&value)) return {{text->data(), text->size()}, 0, 0, 0, 0};
  if (const auto* const real = std::get_if<double>(&value)) return {{}, *real, 0, 0, 0};
  const auto* const whole = std::get_if<std::int64_t>(&value);
  const Fraction exact = whole != nullptr ? Fraction(*whole) : std::get<Fraction>(value);
  return {{},
          exact.to_double(),
          static_cast<std::int64_t>(exact.numerator()),
          static_cast<std::int64_t>(exact.denominator()),
          0};
}

struct CallInPreparation : RqlCall {
  const Options& options;
  std::optional<PreparedCall::Refusal> refusal = {};
  Facts facts = {};
  std::optional<SlotAxis> axis = {};
  std::vector<std::string> slot_names = {};

  static RqlStatus read_option(RqlCall* call, RqlText name, RqlValue* value) noexcept {
    *value = option_value(static_cast<CallInPreparation*>(call)->options, name);
    return RQL_OK;
  }

  static RqlStatus record_refusal(RqlCall* call, std::size_t setting, RqlText reason) noexcept {
    auto& refusal = static_cast<CallInPreparation*>(call)->refusal;
    if (!refusal) refusal = {setting, abridged({reason.data, reason.size}, longest_reason)};
    return RQL_STOP;
  }

  static RqlStatus record_facts(RqlCall* call, const RqlFacts* stated) noexcept {
    if (stated->size < sizeof(RqlFacts)) return RQL_STOP;
    try {
      static_cast<CallInPreparation*>(call)->facts = detail::facts_from_abi(*stated);
      return RQL_OK;
    } catch (const std::exception&) {
      return RQL_STOP;
    }
  }

  static RqlStatus record_axis(RqlCall* call, const RqlAxis* stated) noexcept {
    if (stated->size < sizeof(RqlAxis)) return RQL_STOP;
    try {
      RqlAxis unnamed = *stated;
      unnamed.channel_names = nullptr;
      static_cast<CallInPreparation*>(call)->axis = detail::axis_from_abi(&unnamed);
      return RQL_OK;
    } catch (const std::exception&) {
      return RQL_STOP;
    }
  }

  static RqlStatus record_names(RqlCall* call, const RqlText* names, std::size_t count) noexcept {
    try {
      std::vector<std::string>& kept = static_cast<CallInPreparation*>(call)->slot_names;
      kept.clear();
      for (const RqlText name : std::span(names, count)) kept.emplace_back(name.data, name.size);
      return RQL_OK;
    } catch (const std::exception&) {
      return RQL_STOP;
    }
  }
};

PreparedCall::Refusal blame(const Function& function, std::string_view what) {
  return {whole_call, fmt::format("function '{}' ({}) {}", function.name, function.library, what)};
}

PreparedCall::Operation checked(const Function& function, const RqlOperation& declared) {
  if (declared.interval_numerator <= 0 || declared.interval_denominator <= 0)
    throw blame(function, "declares an interval that is not positive");
  const Fraction interval(declared.interval_numerator, declared.interval_denominator);
  if (!interval.is_small())
    throw PreparedCall::Refusal{whole_call,
                                fmt::format("'{}' would have the interval {}, whose terms do not fit 32 bits",
                                            function.name, interval.to_string())};
  if (declared.oldest > declared.newest) throw blame(function, "declares an oldest record that is after its newest");
  if (declared.oldest < -farthest_phase || declared.newest > farthest_phase)
    throw blame(function, "declares a reach that is out of range");
  if (declared.edges > RQL_EDGES_CUT) throw blame(function, "declares edges of an unknown kind");
  if (declared.edges != RQL_EDGES_NONE && (declared.oldest > 0 || declared.newest < 0))
    throw blame(function, "declares edges, but a reach that leaves out a record's own time");
  if (declared.slots < 0 || declared.slots > limits::fields)
    throw PreparedCall::Refusal{whole_call, fmt::format("'{}' would give {} slots, and the limit is {}", function.name,
                                                        declared.slots, limits::fields)};
  return {interval,       declared.oldest, declared.newest,         declared.pads != 0,
          declared.slots, declared.edges,  declared.sees_nulls != 0};
}

std::optional<SlotAxis> checked_axis(const Function& function, const CallInPreparation& call) {
  const RqlOperation& declared = *call.operation;
  std::optional<SlotAxis> axis = call.axis;
  if (axis) {
    const auto is_finite = [](double number) { return std::isfinite(number); };
    if (!axis->fits(declared.slots)) throw blame(function, "states an axis that does not fit its number of slots");
    if (!is_finite(axis->start) || !is_finite(axis->step) || !std::ranges::all_of(axis->positions, is_finite))
      throw blame(function, "states an axis with a position that is not finite");
  } else if (declared.axis_unit != nullptr && *declared.axis_unit != 0 && std::isfinite(declared.axis_step)) {
    axis = {declared.axis_unit, declared.axis_step};
  }
  if (!axis) return axis;
  axis->unit = abridged(axis->unit);
  std::ranges::replace(axis->unit, '\n', ' ');
  return axis;
}

std::string checked_slot_names(const Function& function, const CallInPreparation& call) {
  if (!call.slot_names.empty() && std::ssize(call.slot_names) != call.operation->slots)
    throw blame(function, fmt::format("names {} slots, but gives {}", call.slot_names.size(), call.operation->slots));
  std::set<std::string_view> seen;
  std::string lines;
  for (const std::string& name : call.slot_names) {
    if (!is_name(name) || !seen.insert(name).second)
      throw blame(function, fmt::format("names a slot '{}', which is taken, a keyword or no name", abridged(name)));
    lines.append(lines.empty() ? "" : "\n").append(name);
  }
  return lines;
}

PreparedCall::Slots checked_slots(const Function& function, const RqlOverload& overload, const RqlCall& call) {
  if (call.slots < RQL_ANY_SLOTS || call.slots > limits::fields || call.results < 0 || call.results > limits::fields)
    throw blame(function, "declares a number of slots or results that is out of range");
  if (call.slots != 0 && function.form != Form::stream_operator &&
      (function.form == Form::scalar || overload.handles_nulls == 0))
    throw blame(function, "takes all slots, but is a scalar or does not handle NULLs");
  if (call.slots > 0 && function.form == Form::stream_operator && call.slots != call.width)
    throw blame(function, "takes another number of slots than its operand has");
  if (call.results > 1 && function.form != Form::aggregate)
    throw blame(function, "gives several results, but is no aggregate");
  if (function.results > 1 && (call.slots != 0 || call.results != 0))
    throw blame(function, "names its results, so it can neither take all slots nor choose their number");
  return {call.slots != 0, std::max<std::int64_t>(call.slots, 0), static_cast<double>(call.slot_bytes),
          std::max(call.results, function.results)};
}

} // namespace

PreparedCall::PreparedCall(const Function& function, const RqlOverload& overload, CallSite site)
    : function_(function), overload_(overload), site_(std::move(site)),
      prototype_(nullptr, {overload.discard, &function}) {
  std::vector<RqlSetting> settings;
  for (const OptionValue& value : site_.settings) settings.push_back(to_setting(value));
  for (std::size_t i = 0; i < site_.durations.size(); ++i) settings[i].is_duration = site_.durations[i];
  std::vector<std::vector<double>> numbers;
  std::vector<RqlNumbers> lists(settings.size());
  for (std::size_t i = 0; i < site_.lists.size(); ++i) {
    const std::vector<double>& list = numbers.emplace_back(detail::list_in(site_.lists[i]));
    if (!std::ranges::all_of(list, [](double number) { return std::isfinite(number); }))
      throw Refusal{i, "this list has a number that is not finite"};
    lists[i] = {list.data(), list.size()};
  }
  const auto numerator = static_cast<std::int64_t>(site_.interval.numerator());
  const auto denominator = static_cast<std::int64_t>(site_.interval.denominator());
  const bool is_operator = function.form == Form::stream_operator;
  RqlOperation operation{sizeof(RqlOperation), numerator, denominator, 0, 0, 0, 0, nullptr, 0, RQL_EDGES_NONE, 0};
  CallInPreparation call{{}, function.options};
  call.size = sizeof(RqlCall);
  call.settings = settings.data();
  call.setting_count = settings.size();
  call.lists = lists.data();
  call.interval_numerator = numerator;
  call.interval_denominator = denominator;
  call.width = site_.width;
  call.covers_blocks = site_.covers_blocks;
  call.operation = is_operator ? &operation : nullptr;
  call.option = CallInPreparation::read_option;
  call.refuse = CallInPreparation::record_refusal;
  call.state = CallInPreparation::record_facts;
  call.state_axis = CallInPreparation::record_axis;
  call.name_slots = CallInPreparation::record_names;
  const std::optional<SlotAxis> operand_axis = axis_in_text(site_.axis);
  std::optional<detail::AxisForAbi> shown_axis;
  if (operand_axis) call.operand_axis = &shown_axis.emplace(*operand_axis);

  const PluginCall preparing("function", function.name, function.library);
  void* prototype = nullptr;
  const RqlStatus status = overload.prepare(&overload, &call, &prototype);
  if (status == RQL_OK) prototype_.reset(prototype);
  if (call.refusal) throw Refusal(*call.refusal);
  if (status != RQL_OK) throw blame(function, "refused the call without giving a reason");
  if (is_operator) {
    operation_ = checked(function, operation);
    operation_.axis = checked_axis(function, call);
    operation_.slot_names = checked_slot_names(function, call);
  }
  slots_ = checked_slots(function, overload, call);
  ends_early_ = call.ends_early != 0;
  facts_ = std::move(call.facts);
  skips_nulls_ = call.skips_nulls != 0 || facts_.quantile.has_value();
  if (const std::string_view fault = fault_in(facts_, function.form, overload, site_.width); !fault.empty())
    throw blame(function, fault);
  normalise_sections(facts_);
  instance_bytes_ = static_cast<double>(call.instance_bytes);
  if (instance_bytes_ > static_cast<double>(limits::run_bytes))
    throw Refusal{whole_call, fmt::format("'{}' would need {:.0f} MiB here, and the limit for a run is {} MiB",
                                          function.name, instance_bytes_ / (1 << 20), limits::run_bytes >> 20)};
}

} // namespace rql::host
