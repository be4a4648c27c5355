#include "core/pipeline/newer_syntax.hpp"

#include <fmt/format.h>

#include "core/host/names.hpp"
#include "core/plan/streams.hpp"

namespace rql::pipeline {
namespace {

/// What a node is, if it needs the properties that are established on demand; otherwise empty.
std::string novelty_of(const plan::Plan& plan, const host::Functions& functions, plan::NodeId node) {
  const Kind kind = plan.kind(node);
  if (kind == Kind::every) return "EVERY";
  if (plan.has(node, Key::duration)) return "a duration";
  if (kind == Kind::number) return "a number that only a setting can hold";
  if (kind != Kind::call && kind != Kind::recurrence_call && kind != Kind::aggregate_call &&
      kind != Kind::operator_call)
    return {};
  const host::Function* const function = functions.find(plan::name(plan, node));
  if (function == nullptr || (!function->has_life_cycle && !function->takes_index)) return {};
  return fmt::format("the function '{}'", function->name);
}

} // namespace

void require_passes_for_syntax(const Deployment& deployment, const plan::Plan& plan) {
  Properties lacking = on_demand_properties();
  for (const Step& step : deployment.passes())
    for (const char* property : host::items_of(step.pass->establishes))
      if (step.enabled) lacking.erase(property);
  if (lacking.empty()) return;

  plan.for_each(plan.root(), [&](plan::NodeId node) {
    const std::string novelty = novelty_of(plan, deployment.functions(), node);
    if (novelty.empty()) return;
    throw Error(Fault::plan, fmt::format("{} needs passes that the manifest does not list", novelty),
                plan.source().place(plan.location(node)),
                {fmt::format("no pass establishes '{}'", fmt::join(lacking, "', '")),
                 "a manifest that says 'extends: default' gets the passes of each new release"});
  });
}

} // namespace rql::pipeline
