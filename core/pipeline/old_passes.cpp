#include "core/pipeline/old_passes.hpp"

#include <algorithm>
#include <mutex>

#include <fmt/core.h>

#include "core/host/functions.hpp"
#include "core/host/pass_traits.hpp"
#include "core/pipeline/macros.hpp"
#include "core/plan/copy.hpp"
#include "core/plan/levels.hpp"
#include "core/plan/streams.hpp"

namespace rql::pipeline {
namespace {

/// Why the plan depends on the work of this pass; empty if it does not.
std::string reason_to_need(const Step& step, const Steps& steps, const plan::Plan& plan) {
  if (!macro_calls(step, plan).empty()) return "the query calls one of its macros";
  for (const std::string_view property : host::items_of(step.pass->establishes)) {
    if (is_needed_by_engine(property)) return fmt::format("it establishes '{}'", property);
    for (const Step& other : steps)
      if (const std::span needs = host::items_of(other.pass->needs);
          other.enabled && std::ranges::find(needs, property) != needs.end())
        return fmt::format("'{}' needs it", other.name);
  }
  return {};
}

} // namespace

std::optional<NewWord> word_newer_than(std::uint32_t level, const plan::Plan& plan, const host::Functions& functions) {
  std::optional<NewWord> found;
  if (level >= RQL_VOCABULARY_LEVEL) return found;
  plan.for_each(plan.root(), [&](plan::NodeId node) {
    if (found) return;
    const Kind kind = plan.kind(node);
    if (plan::level_of(kind) > level) found = {node, std::string(plan::name_of(kind))};
    // An annotation is only carried along, so no pass has to know it.
    for (const plan::Attribute& each : plan.attributes(node))
      if (plan::level_of(each.key) > level && plan.keys().role(each.key) == Role::semantic)
        found = {node, std::string(plan.keys().name(each.key))};
    // Until a pass gives such a call its own kind, level 1 would take it for a pure function of its arguments.
    const host::Function* const function =
        level == 1 && kind == Kind::call ? functions.find(plan::name(plan, node)) : nullptr;
    if (!found && function != nullptr && (function->has_life_cycle || function->takes_index))
      found = {node, function->name};
  });
  return found;
}

namespace {

void run_old_pass(const Step& step, const Steps& steps, const NewWord& word, plan::Plan& plan,
                  host::PassEnvironment environment) {
  const std::string subject = fmt::format("pass '{}' ({}) was written for vocabulary level {}, which has no '{}'",
                                          step.name, step.library, host::traits_of(*step.pass).level, word.name);
  const Place place = plan.source().place(plan.location(word.node));
  const std::string advice =
      fmt::format("once its author has checked it against the newer kinds and keys, it can state '.level = {}'",
                  RQL_VOCABULARY_LEVEL);
  if (const std::string need = step.required ? "the manifest says so" : reason_to_need(step, steps, plan);
      !need.empty())
    throw Error(Fault::plan, fmt::format("{}, but it is required: {}", subject, need), place, {advice});

  plan::Plan copy = plan::copy_of(plan);
  std::string fault;
  environment.fault = &fault;
  host::run_pass(*step.pass, copy, environment);
  environment.extensions.has_raw_nodes = false;
  plan.keys() = copy.keys();
  const plan::Changes changes = copy.take_changes();
  if (!fault.empty()) {
    environment.report({Severity::warning,
                        place,
                        fmt::format("{}; it failed, and its rewrites are dropped", subject),
                        {fault, advice}});
  } else if (changes.order || !changes.touched.empty() || !changes.relabelled.empty()) {
    environment.report({Severity::warning, place, fmt::format("{}, so its rewrites are dropped", subject), {advice}});
  }
}

} // namespace

void run_step(const Step& step, const Steps& steps, plan::Plan& plan, const host::PassEnvironment& environment) {
  static std::mutex one_at_a_time;
  std::unique_lock turn(one_at_a_time, std::defer_lock);
  if (!step.is_reentrant) turn.lock();
  if (const auto word = word_newer_than(host::traits_of(*step.pass).level, plan, environment.functions))
    run_old_pass(step, steps, *word, plan, environment);
  else
    host::run_pass(*step.pass, plan, environment);
}

} // namespace rql::pipeline
