#include "apps/verify/variants.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/host/pass_traits.hpp"
#include "core/input/arrays.hpp"
#include "core/pipeline/libraries.hpp"
#include "core/plan/compare.hpp"
#include "core/plan/streams.hpp"
#include "core/run/preview.hpp"
#include "core/run/sources.hpp"
#include "core/syntax/parser.hpp"

namespace rql::check {

Deployments::Deployments(const pipeline::Deployment& whole, const std::set<std::string>& calls, Input input)
    : whole_(whole) {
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

Choice Deployments::beneath(std::size_t part) const {
  Choice choice = exact_ones();
  std::fill_n(choice.begin(), part, true);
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
    : deployments_(deployments), query_(std::move(query)), report_(std::move(report)) {
  input_.supply = [](const host::Declaration& declared) {
    return std::make_unique<input::PushedSource>(declared.schema);
  };
}

void Variants::read_from(const run::Options& input) {
  const bool had_constants = std::exchange(may_have_constants_, true);
  input_ = input;
  if (input.supply && !made_.empty()) {
    const plan::Plan& plan = made_.begin()->second.variant.plan;
    may_have_constants_ = std::ranges::any_of(run::declarations(plan), [&](plan::NodeId source) {
      const std::unique_ptr<input::Source> supplied = input.supply(host::declaration_of(plan, source));
      return !supplied || supplied->reach(2).count == 1;
    });
  }
  if (had_constants || may_have_constants_)
    for (auto& [choice, made] : made_) made.knows_columns = false;
}

pipeline::PassRange Variants::watching(std::set<std::string>& editors) const {
  return {.after_pass =
              [&editors](const plan::Plan&, const pipeline::Outcome& outcome) {
                if (!outcome.edited) return;
                editors.insert(outcome.step.name);
                editors.insert(outcome.step.consults.begin(), outcome.step.consults.end());
              },
          .on_pattern =
              [this](const pipeline::Step& step, std::string_view pattern) {
                // A pass that writes its patterns from what it finds could have no end of them.
                constexpr std::size_t most_patterns = 1000;
                if (deployments_.patterns.size() < most_patterns &&
                    !deployments_.whole().libraries().is_bundled(step.library))
                  deployments_.patterns.emplace(pattern);
              }};
}

std::shared_ptr<const Variants::Streams> Variants::streams_for(const Choice& choice) {
  const bool reports = report_ && choice == deployments_.all();
  const auto differs_only_in_columns = [&](const Choice& other) {
    for (std::size_t part = 0; part < choice.size(); ++part)
      if (const pipeline::Step* const step = deployments_.parts()[part].step;
          other[part] != choice[part] && (step == nullptr || !step->works_on_columns()))
        return false;
    return true;
  };
  for (const auto& [other, made] : made_)
    if (!reports && differs_only_in_columns(other)) return made.streams;

  const Report report = reports ? report_ : [](const Diagnostic&) {};
  plan::Plan plan = syntax::parse(query_.source, report, query_.overrides);
  std::set<std::string> editors;
  pipeline::run_passes(deployments_.with(choice), plan, watching(editors), report);
  const std::uint64_t hash = plan::hash(plan, plan.root());
  return std::make_shared<const Streams>(Streams{std::move(plan), hash, std::move(editors)});
}

void Variants::add_columns(Made& made) const {
  Variant& variant = made.variant;
  variant.editors = made.streams->editors;
  run::Preview preview{run::every_query(variant.plan), input_};
  for (run::Subscription& each : preview.subscriptions) each.firings = !plan::rules(variant.plan, each.stream).empty();
  const plan::Plan columns = run::preview_columns(variant.plan, *variant.deployment, preview, watching(variant.editors),
                                                  [](const Diagnostic&) {});
  variant.hash = 31 * made.streams->hash + plan::hash(columns, columns.root());
  made.knows_columns = true;
}

const Variants::Variant& Variants::with(const Choice& choice) try {
  auto found = made_.find(choice);
  if (found == made_.end()) {
    const std::shared_ptr<const Streams> streams = streams_for(choice);
    Made made{streams, {streams->plan, &deployments_.with(choice), 0, {}}};
    add_columns(made);
    found = made_.emplace(choice, std::move(made)).first;
  }
  if (!found->second.knows_columns) add_columns(found->second);
  return found->second.variant;
} catch (const Error& error) {
  if (choice == deployments_.all() || !made_.contains(deployments_.all())) throw;
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  diagnostics.back().help.push_back(
      fmt::format("this happens only without {}", fmt::join(deployments_.off_in(choice), ", ")));
  throw Error(error.fault(), std::move(diagnostics));
}

const Variants::Variant& Variants::like(const Choice& choice) {
  for (const auto& [other, made] : made_) {
    bool is_alike = made.knows_columns;
    for (std::size_t part = 0; is_alike && part < choice.size(); ++part)
      is_alike = other[part] == choice[part] ||
                 (other[part] && !made.variant.editors.contains(deployments_.parts()[part].name));
    if (is_alike) return made.variant;
  }
  return with(choice);
}

} // namespace rql::check
