#include "core/pipeline/macros.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <rql/properties.hpp>

#include "core/base/limits.hpp"
#include "core/host/pass_traits.hpp"
#include "core/plan/streams.hpp"

namespace rql::pipeline {
namespace {

/// What is wrong with a call of one of the pass's macros; empty if nothing is.
std::string misfit(const Step& step, const plan::Plan& plan, plan::NodeId call) {
  if (!step.enabled) return fmt::format("which the pass '{}' expands, so that pass cannot be off", step.name);
  const bool has_width = plan.has(call, Key::length) || plan.has(call, Key::duration);
  std::set<std::size_t> arities;
  for (const RqlMacro* macro : host::traits_of(*step.pass).macros) {
    if (lower_case(macro->name) != lower_case(plan::name(plan, call))) continue;
    arities.insert(macro->arity);
    if (macro->arity != plan.operands(call).size()) continue;
    if (macro->takes_width == 0) return has_width ? "which takes no width argument" : "";
    if (plan.has(call, Key::duration)) return "which is a macro, and takes a number of records instead of a duration";
    return plan.integer(call, Key::length) > 0 ? "" : "which needs a number of records after a colon, as in (x : 10)";
  }
  return fmt::format("which takes {} argument{}, not {}", fmt::join(arities, " or "),
                     *arities.rbegin() == 1 && arities.size() == 1 ? "" : "s", plan.operands(call).size());
}

} // namespace

void check_macro_places(const Steps& steps) {
  const Step* typing = nullptr;
  for (const Step& step : steps) {
    if (typing != nullptr && !host::traits_of(*step.pass).macros.empty())
      throw Error(Fault::configuration,
                  fmt::format("pass '{}' is misplaced: it has macros, but comes after '{}'", step.name, typing->name),
                  step.mention,
                  {"a call has no type until it is expanded, so such a pass cannot need 'shapes'",
                   "with no '.needs' and no '.after', it goes to a good place by itself"});
    for (const std::string_view established : host::items_of(step.pass->establishes))
      if (typing == nullptr && established == property::shapes) typing = &step;
  }
}

host::MacroNames macro_names(std::span<const Step> steps) {
  host::MacroNames names;
  for (const Step& step : steps)
    for (const RqlMacro* macro : host::traits_of(*step.pass).macros) names.insert(lower_case(macro->name));
  return names;
}

std::vector<plan::NodeId> macro_calls(const Step& step, const plan::Plan& plan) {
  std::vector<plan::NodeId> calls;
  if (const auto names = macro_names({&step, 1}); !names.empty())
    plan.for_each(plan.root(), [&](plan::NodeId node) {
      if (plan.kind(node) == Kind::call && names.contains(lower_case(plan::name(plan, node)))) calls.push_back(node);
    });
  return calls;
}

void check_macro_calls(const Step& step, const plan::Plan& plan, std::span<const plan::NodeId> calls) {
  std::vector<Diagnostic> errors;
  // The instances of a generator share their text.
  std::set<std::uint32_t> blamed;
  for (const plan::NodeId call : calls) {
    const std::string why = misfit(step, plan, call);
    if (why.empty() || !blamed.insert(plan.location(call).offset).second) continue;
    errors.push_back({.place = plan.source().place(plan.location(call)),
                      .message = fmt::format("Stream '{}' calls '{}', {}", abridged(plan::name(plan, plan.owner(call))),
                                             abridged(plan::name(plan, call)), why)});
    if (!step.enabled || std::ssize(errors) == limits::messages) break;
  }
  if (!errors.empty()) throw Error(Fault::plan, std::move(errors));
}

host::TextByLocation describe_expansions(const Step& step, const plan::Plan& plan,
                                         std::span<const plan::NodeId> calls) {
  host::TextByLocation help;
  for (const plan::NodeId call : calls)
    help.try_emplace({plan.location(call).offset, plan.location(call).size},
                     fmt::format("this arises in what pass '{}' made of the call of '{}'", step.name,
                                 abridged(plan::name(plan, call))));
  return help;
}

void require_expanded(const Step& step, const plan::Plan& plan) {
  if (const std::vector<plan::NodeId> left = macro_calls(step, plan); !left.empty())
    throw Error(Fault::plan,
                fmt::format("pass '{}' ({}) failed: it left a call of its macro '{}'", step.name, step.library,
                            abridged(plan::name(plan, left.front()))),
                plan.source().place(plan.location(left.front())),
                {"a macro must give an expression or report an error, and cannot expand to a call of itself"});
}

} // namespace rql::pipeline
