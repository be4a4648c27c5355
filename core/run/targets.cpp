#include "core/run/targets.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/plan/streams.hpp"
#include "core/run/ticks.hpp"

namespace rql::run {
namespace {

using plan::NodeId;

Target target_for(const plan::Plan& plan, NodeId node) {
  const value::Schema schema = plan::schema(plan, node);
  return {.node = node,
          .stream = plan.position(node),
          .name = plan::name(plan, node),
          .interval = plan.fraction(node, Key::interval),
          .origin = plan.integer(node, Key::origin),
          .tail = plan.integer(node, Key::tail),
          .record_bytes = value::record_bytes(schema),
          .slot_count = value::slot_count(schema),
          .own = {plan.integer(node, Key::origin), engine::endless},
          .computed = {plan.integer(node, Key::origin), engine::endless}};
}

} // namespace

std::int64_t Target::emitted_by(const Fraction& time) const {
  return std::max(origin, ticks_until(time, interval) - tail);
}

std::vector<Subscription> every_query(const plan::Plan& plan) {
  std::vector<Subscription> all;
  for (const plan::NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::query) all.push_back({node});
  return all;
}

NodeId stream_named(const plan::Plan& plan, const std::string& name, std::string_view purpose) {
  if (const NodeId stream = plan.find(name); stream != NodeId::none) return stream;
  std::vector<std::string_view> names;
  for (const NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::query || plan.kind(node) == Kind::source) names.push_back(plan::name(plan, node));
  std::vector<std::string> help = did_you_mean(name, names);
  if (plan.find(name + "$0") != NodeId::none)
    help = {fmt::format("it is a generator; name one of its instances, as in '{}$0'", abridged(name))};
  throw Error(Fault::plan, fmt::format("cannot {} '{}': the plan has no such stream", purpose, abridged(name)), {},
              std::move(help));
}

std::vector<Target> choose_targets(const plan::Plan& plan, std::span<const Subscription> subscriptions, bool standby) {
  std::vector<Subscription> in_order(subscriptions.begin(), subscriptions.end());
  std::ranges::sort(in_order, {}, [&](const Subscription& each) { return plan.position(each.stream); });
  auto next = in_order.begin();
  const std::vector<plan::Spacing> spacings = plan::spacings(plan);
  std::vector<Target> targets;
  for (const NodeId node : plan.operands(plan.root())) {
    const auto is_subscribed_to = [&] { return next != in_order.end() && next->stream == node; };
    const bool stands_by = standby && is_stream(plan.kind(node)) && !is_held(plan, node);
    if (!is_subscribed_to() && !stands_by) continue;
    Target& target = targets.emplace_back(target_for(plan, node));
    target.spacing = spacings[target.stream];
    target.records = stands_by;
    for (; is_subscribed_to(); ++next) {
      target.records |= next->records;
      target.rules |= next->firings;
      target.around_firings = hull(target.around_firings, next->around_firings);
      if (next->receiver != nullptr) target.receiver = next->receiver;
      target.on_standby = false;
      ++target.subscriptions;
    }
  }
  return targets;
}

bool is_held(const plan::Plan& plan, NodeId stream) {
  return plan.has(stream, Key::hold) && plan.readers(stream).empty();
}

const Target* find_target(std::span<const Target> targets, engine::StreamId stream) {
  const auto found = std::ranges::lower_bound(targets, stream, {}, &Target::stream);
  return found != targets.end() && found->stream == stream ? &*found : nullptr;
}

std::vector<engine::Output> engine_outputs(const std::vector<Target>& targets) {
  std::vector<engine::Output> outputs;
  outputs.reserve(targets.size());
  for (const Target& target : targets)
    outputs.push_back({target.stream, target.records || target.receiver != nullptr, target.rules});
  return outputs;
}

value::Records Results::records(const Target& target, engine::Range range) const {
  if (range.empty()) return {target.handed_as(range.first)};
  const value::Records all = evaluator.records(target.stream);
  const std::span offsets(all.offsets, all.offsets != nullptr ? all.count : 0);
  const auto position = [&](std::int64_t index) -> std::size_t {
    if (target.spacing == plan::Spacing::dense) return index - all.first;
    return std::ranges::lower_bound(offsets, index - all.first) - offsets.begin();
  };
  const std::size_t skip = position(range.first);
  return {target.is_sparse() ? all.first : target.handed_as(range.first), position(range.end) - skip,
          all.bytes + skip * target.record_bytes, all.valid == nullptr ? nullptr : all.valid + skip * target.slot_count,
          target.is_sparse() ? all.offsets + skip : nullptr};
}

std::span<const std::int64_t> Results::firings(const Target& target, std::size_t rule, engine::Range range) const {
  range = overlap(range, target.own);
  if (range.empty()) return {};
  const std::span<const std::int64_t> all = evaluator.firings(target.stream, rule);
  return {std::ranges::lower_bound(all, range.first), std::ranges::lower_bound(all, range.end)};
}

std::vector<value::Records> consecutive_runs(const value::Records& records, const value::Schema& schema) {
  if (records.count == 0) return {};
  if (records.offsets == nullptr) return {records};
  const std::size_t bytes = value::record_bytes(schema);
  const std::size_t slots = value::slot_count(schema);
  std::vector<value::Records> runs;
  for (std::size_t each = 0; each < records.count; ++each) {
    if (each == 0 || records.index(each) != records.index(each - 1) + 1)
      runs.push_back({records.index(each), 0, records.bytes + each * bytes,
                      records.valid != nullptr ? records.valid + each * slots : nullptr});
    ++runs.back().count;
  }
  return runs;
}

value::Records with_nulls_between(const value::Records& records, const value::Schema& schema, engine::Range range,
                                  input::Batch& room) {
  room.clear();
  const auto fill_up_to = [&](std::int64_t index) {
    if (const std::size_t missing = index - range.first - room.size(); missing > 0) room.append_nulls(missing);
  };
  for (const value::Records& run : consecutive_runs(records, schema)) {
    fill_up_to(run.first);
    room.append(run);
  }
  fill_up_to(range.end);
  return room.view(range.first);
}

value::Records at_every_index(const Results& results, const Target& target, const value::Schema& schema,
                              input::Batch& room) {
  value::Records records = results.own_records(target);
  if (target.spacing == plan::Spacing::dense) return records;
  if (target.spacing == plan::Spacing::single) records.first = results.own(target).end - 1;
  return with_nulls_between(records, schema, results.own(target), room);
}

} // namespace rql::run
