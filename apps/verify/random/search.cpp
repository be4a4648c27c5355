#include "apps/verify/random/search.hpp"

#include <algorithm>

#include "apps/verify/random/random_plan.hpp"
#include "core/host/pass_traits.hpp"
#include "core/syntax/parser.hpp"

namespace rql::check {
namespace {

/// A plan that wakes a third party's pass is worth more than one set of data, and the first such plans most of all.
int data_sets_for(const PartTally& tally) { return tally.changed < 10 ? 16 : tally.changed < 100 ? 4 : 1; }

constexpr int plans_for_one_function = 60;

class Searcher {
public:
  Searcher(Deployments& deployments, const Search& wanted)
      : deployments_(deployments), wanted_(wanted), repertoire_(deployments.whole()), dice_(wanted.seed) {
    result_.parts.resize(deployments.parts().size());
    for (const host::Function& function : deployments.whole().functions().all())
      if (!wanted.query && is_third_party(function, deployments.whole())) result_.calls[function.name] = 0;
  }

  SearchResult run() {
    std::optional<Variants> given;
    if (wanted_.query) given.emplace(deployments_, *wanted_.query).with(deployments_.all());
    const std::int64_t most_attempts = 100 + 10 * wanted_.trials;
    for (std::int64_t attempt = 0; attempt < most_attempts && result_.trials < wanted_.trials; ++attempt) {
      try {
        given ? try_out(*given, std::nullopt) : try_random_plan();
      } catch (const Error& error) {
        if (result_.dropped++ == 0) result_.first_drop = error.diagnostics().front();
      }
      if (!result_.counterexample) continue;
      if (wanted_.on_query) wanted_.on_query("");
      result_.counterexample = shrunk(*std::move(result_.counterexample), deployments_, repertoire_);
      break;
    }
    return std::move(result_);
  }

private:
  void try_random_plan() {
    const auto knows_only_the_first_forms = [](const Deployments::Part& part) {
      return part.is_third_party && host::traits_of(*part.step->pass).level == 1;
    };
    const bool has_new_forms =
        dice_.percent(std::ranges::any_of(deployments_.parts(), knows_only_the_first_forms) ? 20 : 60);
    const Sketch sketch = random_plan(dice_, repertoire_, has_new_forms);
    if (wanted_.on_query) wanted_.on_query(text_of(sketch));
    Variants variants(deployments_, query_of(sketch, repertoire_));
    try_out(variants, sketch);
  }

  void try_out(Variants& variants, const std::optional<Sketch>& sketch) {
    const plan::Plan& compiled = some_plan(variants);
    for (int data_set = 0, data_sets = 1; data_set < data_sets && !result_.counterexample; ++data_set) {
      Counterexample trial{sketch, variants.query(), random_data(dice_, compiled)};
      examine(variants, trial);
      if (trial.failure && is_refusal(variants, trial.failure->first)) {
        ++result_.parts[trial.failure->first].refused;
        return;
      }
      for (std::size_t part = 0; const Verdict& verdict : trial.findings.verdicts) {
        const bool changed = verdict.kind != Verdict::Kind::idle;
        if (changed && sketch && deployments_.parts()[part].is_third_party)
          data_sets = std::max(data_sets, data_sets_for(result_.parts[part]));
        if (changed && data_set == 0) ++result_.parts[part].changed;
        result_.parts[part++].deviation.add(verdict.comparison.deviation);
      }
      if (trial.failure || trial.findings.show_a_fault()) result_.counterexample = std::move(trial);
    }
    ++result_.trials;
    for (const std::string& function : third_party_calls(compiled, deployments_.whole())) ++result_.calls[function];
  }

  /// Any compilation tells how much data the query needs, and the one with every part is needed anyway.
  const plan::Plan& some_plan(Variants& variants) const try {
    return variants.with(deployments_.all()).plan;
  } catch (const Error&) {
    return variants.with(deployments_.none()).plan;
  }

  /// Whether the pass itself reported an error in the query, as opposed to failing or spoiling the plan for others.
  bool is_refusal(const Variants& variants, std::size_t part) const {
    const pipeline::Step* const step = deployments_.parts()[part].step;
    if (step == nullptr) return false;
    const auto position = static_cast<std::size_t>(step - deployments_.whole().passes().data());
    const Report ignore = [](const Diagnostic&) {};
    try {
      plan::Plan plan = syntax::parse(variants.query().source, ignore);
      pipeline::run_passes(deployments_.whole(), plan, {.end = position + 1}, ignore);
      return false;
    } catch (const Error& error) {
      const auto blames_a_pass = [](const Diagnostic& each) { return each.message.starts_with("pass '"); };
      return std::ranges::none_of(error.diagnostics(), blames_a_pass);
    }
  }

  Deployments& deployments_;
  const Search& wanted_;
  Repertoire repertoire_;
  Dice dice_;
  SearchResult result_;
};

bool is_unsteady_alone(Deployments& deployments, const std::string& name) {
  const Repertoire repertoire(deployments.whole(), [&](const host::Function& function) {
    return function.name == name || !is_third_party(function, deployments.whole());
  });
  Dice dice(0);
  for (int plan = 0; plan < plans_for_one_function; ++plan) {
    try {
      Variants variants(deployments, query_of(random_plan(dice, repertoire, true), repertoire));
      const SourceData data = random_data(dice, variants.with(deployments.all()).plan);
      if (Examination(variants, reading(data)).unsteady_functions()) return true;
    } catch (const Error&) {
      continue;
    }
  }
  return false;
}

} // namespace

SearchResult search(Deployments& deployments, const Search& wanted) { return Searcher(deployments, wanted).run(); }

std::vector<std::string> unsteady_among(Deployments& deployments, const std::vector<std::string>& functions) {
  std::vector<std::string> unsteady;
  for (const std::string& name : functions)
    if (functions.size() > 1 && is_unsteady_alone(deployments, name)) unsteady.push_back(name);
  return unsteady.empty() ? functions : unsteady;
}

} // namespace rql::check
