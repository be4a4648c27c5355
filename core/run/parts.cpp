#include "core/run/parts.hpp"

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/plan/streams.hpp"
#include "core/run/lining_up.hpp"

namespace rql::run {
namespace {

using plan::NodeId;

/// Why a node keeps the plan from being split; empty if it does not.
std::string obstacle(const plan::Plan& plan, NodeId node) {
  const std::string name = abridged(plan::name(plan, node));
  switch (plan.kind(node)) {
  case Kind::directive: return name == ":ROTATION" ? "it has ROTATION, and each part would count as a run" : "";
  case Kind::source:
    if (plan.has(node, Key::disposable))
      return fmt::format("'{}' is DISPOSABLE, so one part would delete what the others need", name);
    if (input::is_live(host::declaration_of(plan, node).path))
      return fmt::format("'{}' is a live source, which can be read only once and in order", name);
    return "";
  case Kind::rule: {
    const NodeId action = plan::RuleView(plan, node).action;
    if (plan.kind(action) != Kind::dump || plan.integer(action, Key::retention) == 0) return "";
    return fmt::format("rule '{}' has DUMP with RETENTION, which numbers its files by the firings of the whole run",
                       name);
  }
  default:
    if (!plan.has(node, Key::segments)) return "";
    return fmt::format("'{}' has RETENTION segments, which are counted from the start of the whole run", name);
  }
}

} // namespace

void check_splittable(const plan::Plan& plan) {
  std::vector<Diagnostic> reasons;
  const auto check = [&](NodeId node) {
    if (std::ssize(reasons) == limits::messages) return;
    if (const std::string reason = obstacle(plan, node); !reason.empty())
      reasons.push_back({.place = plan.source().place(plan.location(node)),
                         .message = "the plan cannot be split into parts: " + reason});
  };
  for (const NodeId node : plan.operands(plan.root())) {
    check(node);
    if (is_stream(plan.kind(node))) std::ranges::for_each(plan::rules(plan, node), check);
  }
  if (!reasons.empty()) throw Error(Fault::plan, std::move(reasons));
}

Fraction end_of_whole_run(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options) {
  const Report silence = [](const Diagnostic&) {};
  const Options whole{.ending = options.ending,
                      .duration = options.duration,
                      .ticks = options.ticks,
                      .on_bad_value = options.on_bad_value,
                      .supply = options.supply};
  std::vector<Target> targets = choose_targets(plan, every_query(plan));
  Sources sources(plan, deployment.readers(), whole, targets, silence);
  const std::optional<plan::Plan> lined_up = line_up(plan, whole, sources, targets);
  const engine::Program program(lined_up ? *lined_up : plan, deployment.functions(), {}, {}, sources.constants());
  Extent extent(plan, whole, targets, sources, program);
  if (extent.stop() && options.ending == Ending::limit) return *extent.stop();
  for (Sources::Entry& entry : sources) entry.source().release(engine::endless);
  return extent.foresee((limits::records / 2) * extent.ticks().shortest());
}

} // namespace rql::run
