#include "core/run/observer.hpp"

#include "core/plan/streams.hpp"
#include "core/run/computation.hpp"

namespace rql::run {

std::vector<Subscription> every_query(const plan::Plan& plan) {
  std::vector<Subscription> all;
  for (const plan::NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::query) all.push_back({node});
  return all;
}

std::vector<Subscription> Observer::subscriptions() const {
  std::vector<Subscription> all = every_query(plan_);
  for (Subscription& each : all) {
    each.records = on_records_ != nullptr;
    each.firings = on_firing_ && !plan::rules(plan_, each.stream).empty();
  }
  std::erase_if(all, [](const Subscription& each) { return !each.records && !each.firings; });
  return all;
}

void Observer::open(const Computation& computation) { targets_ = computation.targets_of(*this); }

void Observer::take(const Results& results, std::any& /*draft*/) {
  for (const Target* target : targets_) {
    const engine::Range range = results.own(*target);
    if (range.empty()) continue;
    if (const value::Records records = on_records_ ? results.records(*target, range) : value::Records();
        records.count > 0)
      on_records_(target->name, records);
    if (!on_firing_) continue;
    for (const plan::NodeId rule : plan::rules(plan_, target->node))
      for (const std::int64_t index : results.firings(*target, plan_.position(rule), range))
        on_firing_(target->name, plan::name(plan_, rule), target->handed_as(index));
  }
}

} // namespace rql::run
