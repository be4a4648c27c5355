#include "apps/verify/variants.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/engine/program.hpp"
#include "core/host/pass_traits.hpp"
#include "core/pipeline/column_passes.hpp"
#include "core/pipeline/libraries.hpp"
#include "core/plan/compare.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/parser.hpp"

namespace rql::check {

namespace {

/// A hash of what the column passes make of a plan. Those that have a hand in it are added to `editors`.
std::uint64_t hash_of_columns(const plan::Plan& plan, const pipeline::Deployment& deployment, Deployments::Input input,
                              std::set<std::string>& editors) {
  std::uint64_t hash = 0;
  if (input == Deployments::Input::own) {
    // What a pass does depends on which files turn out to be constants, so each is taken to act.
    for (const pipeline::Step& step : deployment.column_passes())
      if (step.enabled) hash = 31 * hash + std::hash<std::string>()(*editors.insert(step.name).first);
    return hash;
  }
  std::vector<engine::Output> outputs;
  for (const plan::NodeId stream : plan.operands(plan.root()))
    if (plan.kind(stream) == Kind::query)
      outputs.push_back(
          {static_cast<engine::StreamId>(plan.position(stream)), true, !plan::rules(plan, stream).empty()});
  const auto passes = [&](plan::Plan& columns, host::ColumnCalls& calls) {
    const auto note_editor = [&](const plan::Plan&, const pipeline::Outcome& outcome) {
      if (outcome.edited) editors.insert(outcome.step.name);
    };
    pipeline::run_column_passes(deployment, columns, calls, [](const Diagnostic&) {}, {.after_pass = note_editor});
    hash = plan::hash(columns, columns.root());
  };
  const engine::Program program(plan, deployment.functions(), passes, outputs);
  return hash;
}

} // namespace

Deployments::Deployments(const pipeline::Deployment& whole, const std::set<std::string>& calls, Input input)
    : whole_(whole), input_(input) {
  const pipeline::Steps& steps = whole.all_passes();
  const auto is_bundled = [&](const pipeline::Step& step) { return whole.libraries().is_bundled(step.library); };
  // Most bundled column passes act on every plan, so trying each would take most of the time of a search that is meant
  // for a user's pass.
  const bool skips_bundled_columns = input == Input::generated && !std::ranges::all_of(steps, is_bundled);
  for (const std::string& name : whole.optional_parts()) {
    const auto step = std::ranges::find(steps, name, &pipeline::Step::name);
    if (step == steps.end()) {
      parts_.push_back({name});
      continue;
    }
    const host::PassTraits traits = host::traits_of(*step->pass);
    if (skips_bundled_columns && step->works_on_columns() && is_bundled(*step) && !traits.inexact) continue;
    const auto is_called = [&](const RqlMacro* macro) { return calls.contains(lower_case(macro->name)); };
    if (std::ranges::none_of(traits.macros, is_called))
      parts_.push_back({name, &*step, traits.inexact, !is_bundled(*step), traits.tolerance});
  }
}

Choice Deployments::exact_ones() const {
  Choice choice;
  for (const Part& part : parts_) choice.push_back(!part.is_inexact);
  return choice;
}

std::vector<std::string> Deployments::off_in(const Choice& choice) const {
  std::vector<std::string> off;
  for (std::size_t part = 0; part < parts_.size(); ++part)
    if (!choice[part]) off.push_back(parts_[part].name);
  return off;
}

const pipeline::Deployment& Deployments::with(const Choice& choice) {
  if (const auto found = made_.find(choice); found != made_.end()) return found->second;
  return made_.emplace(choice, whole_.without(off_in(choice))).first->second;
}

std::set<std::string> calls_in(const Query& query) {
  const plan::Plan plan = syntax::parse(query.source, [](const Diagnostic&) {}, query.overrides);
  std::set<std::string> names;
  plan.for_each(plan.root(), [&](plan::NodeId node) {
    if (is_call(plan.kind(node))) names.insert(lower_case(plan::name(plan, node)));
  });
  return names;
}

Variants::Variants(Deployments& deployments, Query query, Report report)
    : deployments_(deployments), query_(std::move(query)), report_(std::move(report)) {}

const Variants::Variant& Variants::with(const Choice& choice) try {
  if (const auto found = made_.find(choice); found != made_.end()) return found->second;
  const Report report = report_ && choice == deployments_.all() ? report_ : [](const Diagnostic&) {};
  plan::Plan plan = syntax::parse(query_.source, report, query_.overrides);
  std::set<std::string> editors;
  const auto note_editor = [&](const plan::Plan&, const pipeline::Outcome& outcome) {
    if (!outcome.edited) return;
    editors.insert(outcome.step.name);
    editors.insert(outcome.step.consults.begin(), outcome.step.consults.end());
  };
  pipeline::run_passes(deployments_.with(choice), plan, {.after_pass = note_editor}, report);
  const pipeline::Deployment& deployment = deployments_.with(choice);
  const std::uint64_t hash =
      31 * plan::hash(plan, plan.root()) + hash_of_columns(plan, deployment, deployments_.input(), editors);
  return made_.emplace(choice, Variant{std::move(plan), &deployment, hash, std::move(editors)}).first->second;
} catch (const Error& error) {
  if (!made_.contains(deployments_.all())) throw;
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  diagnostics.back().help.push_back(
      fmt::format("this happens only without {}", fmt::join(deployments_.off_in(choice), ", ")));
  throw Error(error.fault(), std::move(diagnostics));
}

const Variants::Variant& Variants::without(Choice choice, std::size_t part) {
  const Variant& whole = with(choice);
  if (!whole.editors.contains(deployments_.parts()[part].name)) return whole;
  choice[part] = false;
  return with(choice);
}

const Variants::Variant& Variants::with_none() {
  for (const auto& made : made_) {
    const auto had_a_hand = [&](const Deployments::Part& part) { return made.second.editors.contains(part.name); };
    if (std::ranges::none_of(deployments_.parts(), had_a_hand)) return made.second;
  }
  return with(deployments_.none());
}

} // namespace rql::check
