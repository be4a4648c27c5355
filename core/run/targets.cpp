#include "core/run/targets.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/plan/streams.hpp"
#include "core/run/storing.hpp"
#include "core/run/ticks.hpp"

namespace rql::run {
namespace {

using plan::NodeId;

Error no_such_stream(const plan::Plan& plan, const std::string& name) {
  std::vector<std::string_view> names;
  for (const NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::query || plan.kind(node) == Kind::source) names.push_back(plan::name(plan, node));
  std::vector<std::string> help = did_you_mean(name, names);
  if (plan.find(name + "$0") != NodeId::none)
    help = {fmt::format("it is a generator; name one of its instances, as in --print '{}$0'", abridged(name))};
  return {
      Fault::plan, fmt::format("cannot print '{}': the plan has no such stream", abridged(name)), {}, std::move(help)};
}

Target target_for(const plan::Plan& plan, NodeId node) {
  const value::Schema schema = plan::schema(plan, node);
  return {.node = node,
          .stream = plan.position(node),
          .name = plan::name(plan, node),
          .interval = plan.fraction(node, Key::interval),
          .origin = plan.integer(node, Key::origin),
          .tail = plan.integer(node, Key::tail),
          .record_bytes = value::record_bytes(schema),
          .slot_count = value::slot_count(schema)};
}

engine::Range dump_reach(const plan::Plan& plan, NodeId stream) {
  engine::Range reach;
  for (const NodeId rule : plan::rules(plan, stream))
    if (const NodeId action = plan.operands(rule)[1]; plan.kind(action) == Kind::dump)
      reach = hull(hull(reach, {0, 1}), {plan.integer(action, Key::start), plan.integer(action, Key::stop)});
  return reach;
}

} // namespace

std::int64_t Target::emitted_by(const Fraction& time) const {
  return std::max(origin, ticks_until(time, interval) - tail);
}

std::vector<Target> choose_targets(const plan::Plan& plan, const Options& options) {
  std::vector<NodeId> printed;
  for (const std::string& name : options.printed)
    if (printed.emplace_back(plan.find(name)) == NodeId::none) throw no_such_stream(plan, name);

  const bool substrates = options.storing && stores_substrates(plan, *options.storing);
  std::vector<Target> targets;
  for (const NodeId node : plan.operands(plan.root())) {
    const Kind kind = plan.kind(node);
    if (!is_stream(kind)) continue;
    const bool stored = options.storing && (kind == Kind::query || (kind == Kind::substrate && substrates)) &&
                        profile(plan, node) != Profile::memory;
    const bool shown = (kind == Kind::query && options.observer.on_records) || std::ranges::count(printed, node) > 0;
    const bool rules = (options.storing || options.observer.on_firing) && !plan::rules(plan, node).empty();
    if (!stored && !shown && !rules) continue;
    Target& target = targets.emplace_back(target_for(plan, node));
    if (options.storing) target.dump_reach = dump_reach(plan, node);
    target.stored = stored;
    target.records = stored || shown || !target.dump_reach.empty();
    target.rules = rules;
    target.own.first = target.computed.first = target.origin;
  }
  return targets;
}

std::vector<engine::Output> engine_outputs(const std::vector<Target>& targets) {
  std::vector<engine::Output> outputs;
  outputs.reserve(targets.size());
  for (const Target& target : targets) outputs.push_back({target.stream, target.records, target.rules});
  return outputs;
}

value::Records Results::records(const Target& target, engine::Range range) const {
  if (range.empty()) return {range.first};
  const value::Records all = evaluator.records(target.stream);
  const auto skip = static_cast<std::size_t>(range.first - all.first);
  return {range.first, static_cast<std::size_t>(range.size()), all.bytes + skip * target.record_bytes,
          all.valid == nullptr ? nullptr : all.valid + skip * target.slot_count};
}

std::span<const std::int64_t> Results::firings(const Target& target, std::size_t rule, engine::Range range) const {
  range = overlap(range, target.own);
  if (range.empty()) return {};
  const std::span<const std::int64_t> all = evaluator.firings(target.stream, rule);
  return {std::ranges::lower_bound(all, range.first), std::ranges::lower_bound(all, range.end)};
}

} // namespace rql::run
