// Fresh random plans find out what wakes a pass. Those that it changes are cut down to little more than its trigger and
// kept as leads, as are the user's own, and half of the later trials are mutations of a lead. A pass that looks for
// patterns has said what its trigger is, so half of the fresh plans are then made from those.
#include "apps/verify/random/search.hpp"

#include <algorithm>

#include "apps/verify/random/mutation.hpp"
#include "apps/verify/random/pattern_plan.hpp"
#include "apps/verify/random/random_plan.hpp"
#include "apps/verify/random/rounding.hpp"
#include "apps/verify/random/sketching.hpp"
#include "core/host/pass_traits.hpp"
#include "core/syntax/parser.hpp"

namespace rql::check {
namespace {

/// A plan that wakes a third party's pass is worth more than one set of data, and the first such plans most of all.
int data_sets_for(const PartTally& tally) { return tally.changed < 10 ? 16 : tally.changed < 100 ? 4 : 1; }

constexpr int plans_for_one_function = 60;
constexpr int tries_to_narrow = 24;
constexpr std::size_t most_leads = 200;
constexpr std::size_t longest_lead = 600;

/// A source of one record is a constant, which column passes can see.
void make_constants(const Sketch& sketch, SourceData& data) {
  for (const Declaration& declaration : sketch.declarations)
    if (const auto found = data.find(declaration.name); declaration.is_constant && found != data.end())
      found->second.values.resize(found->second.width());
}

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
    for (const Query& start : wanted_.starts)
      if (!result_.counterexample) try_start(start);
    const std::int64_t most_attempts = 100 + 10 * wanted_.trials;
    for (std::int64_t attempt = 0; attempt < most_attempts && !is_over(); ++attempt) {
      try {
        // The user's own leads are the best, and come at no cost, so a search begins mostly with those.
        const int share_of_mutations = leads_.empty() ? 0 : given_leads_ > 0 && attempt < 300 ? 90 : 50;
        if (given) {
          try_out(*given, std::nullopt);
        } else if (dice_.percent(share_of_mutations)) {
          try_mutation();
        } else {
          !deployments_.patterns.empty() && dice_.percent(attempt < 100 ? 90 : 50) ? try_pattern() : try_random_plan();
        }
      } catch (const Error& error) {
        if (result_.dropped++ == 0) result_.first_drop = error.diagnostics().front();
      }
    }
    if (wanted_.on_query) wanted_.on_query("");
    if (result_.counterexample)
      result_.counterexample = shrunk(*std::move(result_.counterexample), deployments_, repertoire_);
    return std::move(result_);
  }

private:
  bool is_over() const {
    const bool is_late = wanted_.time && result_.trials + result_.dropped > 0 &&
                         std::chrono::steady_clock::now() - started_ >= *wanted_.time;
    return result_.counterexample || result_.trials >= wanted_.trials || is_late;
  }

  void try_start(const Query& query) {
    Variants variants(deployments_, query);
    try {
      variants.with(deployments_.all());
    } catch (const Error&) {
      return;
    }
    const Report quiet = [](const Diagnostic&) {};
    plan::Plan parsed = syntax::parse(query.source, quiet);
    if (const pipeline::Deployment& whole = deployments_.whole(); parsed.has_any(Kind::definition))
      pipeline::run_passes(whole, parsed, {.end = pipeline::after_definitions(whole.passes())}, quiet);
    // A counterexample in the form of a sketch can be cut down, so the text is tried only if its sketch wakes no pass.
    if (const std::optional<Sketch> sketch = sketch_of(parsed, variants.with(deployments_.all()).plan)) {
      const std::optional<Woken> woken = try_if_valid(*sketch);
      if (woken) leads_.push_back(*sketch);
      given_leads_ = leads_.size();
      if (woken && *woken) return;
    }
    try {
      if (!result_.counterexample) try_out(variants, std::nullopt);
    } catch (const Error& error) {
      if (result_.dropped++ == 0) result_.first_drop = error.diagnostics().front();
    }
  }

  void try_random_plan() {
    const auto knows_only_the_first_forms = [](const Deployments::Part& part) {
      return part.is_third_party && host::traits_of(*part.step->pass).level == 1;
    };
    const bool has_new_forms =
        dice_.percent(std::ranges::any_of(deployments_.parts(), knows_only_the_first_forms) ? 20 : 60);
    Sketch sketch = random_plan(dice_, repertoire_, has_new_forms);
    // A pass may act on nothing but large windows.
    const bool is_wide = dice_.percent(10);
    if (is_wide) sketch = widened(dice_, std::move(sketch));
    const std::optional<std::size_t> part = is_wide ? try_if_valid(sketch).value_or(std::nullopt) : try_sketch(sketch);
    if (part && !result_.counterexample && (leads_.size() < 20 || dice_.percent(10))) keep(essence(sketch, *part));
  }

  void try_pattern() {
    const std::string pattern =
        *std::next(deployments_.patterns.begin(), dice_.between(0, std::ssize(deployments_.patterns) - 1));
    std::optional<Sketch> sketch = pattern_plan(dice_, repertoire_, deployments_.whole().functions(), pattern);
    if (sketch && try_if_valid(*sketch).value_or(std::nullopt)) keep(*std::move(sketch));
  }

  void try_mutation() {
    const bool is_given = given_leads_ > 0 && dice_.percent(40);
    const Sketch& lead =
        leads_[dice_.between(0, static_cast<std::int64_t>(is_given ? given_leads_ : leads_.size()) - 1)];
    Sketch sketch = mutated(dice_, repertoire_, lead);
    const bool is_wide = dice_.percent(20);
    if (is_wide) sketch = widened(dice_, dice_.percent(50) ? lead : sketch);
    if (try_if_valid(sketch).value_or(std::nullopt) && !is_wide) keep(std::move(sketch));
  }

  void keep(Sketch lead) {
    if (text_of(lead).size() > longest_lead) return;
    if (leads_.size() < given_leads_ + most_leads) return leads_.push_back(std::move(lead));
    leads_[given_leads_ + dice_.between(0, most_leads - 1)] = std::move(lead);
  }

  /// A smaller plan that the part still edits. Mutations of a large one would mostly miss the trigger.
  Sketch essence(Sketch sketch, std::size_t part) {
    for (int attempt = 0; attempt < tries_to_narrow; ++attempt) {
      Sketch smaller = narrowed(dice_, sketch);
      try {
        Variants variants(deployments_, query_of(smaller, repertoire_));
        if (variants.with(deployments_.all()).editors.contains(deployments_.parts()[part].name))
          sketch = std::move(smaller);
      } catch (const Error&) {
        continue;
      }
    }
    return sketch;
  }

  /// One of the third parties' parts that changed the plan, if any did.
  using Woken = std::optional<std::size_t>;

  /// Nothing if the plan cannot be compiled or run even with no optional part.
  std::optional<Woken> try_if_valid(const Sketch& sketch) try {
    return std::optional<Woken>(std::in_place, try_sketch(sketch));
  } catch (const Error&) {
    return std::nullopt;
  }

  Woken try_sketch(const Sketch& sketch) {
    if (wanted_.on_query) wanted_.on_query(text_of(sketch));
    Variants variants(deployments_, query_of(sketch, repertoire_));
    return try_out(variants, sketch);
  }

  Woken try_out(Variants& variants, const std::optional<Sketch>& sketch) {
    const plan::Plan& compiled = some_plan(variants);
    Woken woken;
    for (int data_set = 0, data_sets = 1; data_set < data_sets && !result_.counterexample; ++data_set) {
      Counterexample trial{sketch, variants.query(), random_data(dice_, compiled)};
      if (sketch && dice_.percent(70)) make_constants(*sketch, trial.data);
      examine(variants, trial);
      if (trial.failure && is_refusal(variants, trial.failure->first)) {
        ++result_.parts[trial.failure->first].refused;
        return std::nullopt;
      }
      for (std::size_t part = 0; part < trial.findings.verdicts.size(); ++part) {
        const Verdict& verdict = trial.findings.verdicts[part];
        if (verdict.kind == Verdict::Kind::idle) continue;
        if (!wanted_.query && deployments_.parts()[part].is_third_party) {
          data_sets = std::max(data_sets, data_sets_for(result_.parts[part]));
          if (!woken || dice_.percent(50)) woken = part;
        }
        if (data_set == 0) ++result_.parts[part].changed;
        if (verdict.kind == Verdict::Kind::inexact) result_.parts[part].deviation.add(verdict.comparison.deviation);
      }
      if (trial.failure || trial.findings.show_a_fault()) result_.counterexample = confirmed(std::move(trial));
    }
    ++result_.trials;
    for (const std::string& function : third_party_calls(compiled, deployments_.whole())) ++result_.calls[function];
    return woken;
  }

  /// Nothing if all that went wrong is that the plan magnified the rounding of inexact parts.
  std::optional<Counterexample> confirmed(Counterexample trial) {
    std::vector<std::size_t> strayed;
    for (std::size_t part = 0; part < trial.findings.verdicts.size(); ++part) {
      const Verdict::Kind kind = trial.findings.verdicts[part].kind;
      if (kind != Verdict::Kind::differs && kind != Verdict::Kind::cleared) continue;
      if (!deployments_.parts()[part].is_inexact) return trial;
      strayed.push_back(part);
    }
    if (strayed.empty()) return trial;
    for (const std::size_t part : strayed)
      if (std::optional<Counterexample> found = own_fault(trial, part, deployments_, repertoire_)) return found;
    return std::nullopt;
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
    if (step == nullptr || step->works_on_columns()) return false;
    const auto position = static_cast<std::size_t>(step - deployments_.whole().all_passes().data());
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
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  /// The plans to mutate. The first so many are the user's, and stay.
  std::vector<Sketch> leads_;
  std::size_t given_leads_ = 0;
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
