#include "core/pipeline/compile.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <rql/properties.hpp>

#include "core/base/limits.hpp"
#include "core/base/log.hpp"
#include "core/host/names.hpp"
#include "core/host/pass_traits.hpp"
#include "core/host/readers.hpp"
#include "core/pipeline/attributes.hpp"
#include "core/pipeline/declarations.hpp"
#include "core/pipeline/fragments.hpp"
#include "core/pipeline/macros.hpp"
#include "core/pipeline/old_passes.hpp"
#include "core/pipeline/verifier/verifier.hpp"
#include "core/plan/like_fields.hpp"
#include "core/syntax/parser.hpp"

namespace rql::pipeline {
namespace {

using Clock = std::chrono::steady_clock;

/// Takes one plan through some of a deployment's passes.
class Runner {
public:
  Runner(const Deployment& deployment, plan::Plan& plan, const PassRange& range, const Report& report)
      : deployment_(deployment), steps_(deployment.passes()), plan_(plan), range_(range), report_(report),
        holding_(range.claimed.value_or(initial_properties())), extensions_{parse_expression, parse_pattern},
        verifier_(plan, deployment.functions(), extensions_.pending_macros) {}

  Properties run() && {
    begin();
    const std::size_t end = std::min(range_.end, steps_.size());
    for (std::size_t position = range_.begin; position < end; ++position) take(position);
    spell_out_for_caller();
    if (end == steps_.size() && range_.begin < end) {
      warn_of_unknown_attributes(steps_, plan_, report_);
      deployment_.readers().check_options(plan_);
    }
    return std::move(holding_);
  }

private:
  void begin() {
    const std::span<const Step> ahead = std::span(steps_).subspan(std::min(range_.begin, steps_.size()));
    check_macro_places(steps_);
    if (!range_.claimed) complete_declarations(deployment_.readers(), plan_, report_);
    extensions_.pending_macros = macro_names(ahead);
    verify(holding_, [&] { return range_.claimed ? "the saved plan is broken" : "the parser gave a broken plan"; });
    if (range_.claimed) assume_vacuous_properties();
    for (const Step& step : ahead) {
      // A call in a body may have a parameter for its width, or never be used. It is checked once it has been put in.
      std::vector<plan::NodeId> calls = macro_calls(step, plan_);
      std::erase_if(calls, [&](plan::NodeId call) { return plan_.kind(plan_.owner(call)) == Kind::definition; });
      check_macro_calls(step, plan_, calls);
    }
    if (!range_.claimed && type_attributes(steps_, plan_)) verify(holding_, [] { return "a WITH clause is broken"; });
    if (is_watched()) spell_out_for_caller();
    if (range_.on_start) range_.on_start(plan_);
  }

  bool is_watched() const { return range_.on_start || range_.after_pass || range_.on_remark; }

  void spell_out_for_caller() {
    if (range_.like_fields == LikeFields::spelt_out && plan::spell_out(plan_))
      verify(holding_, [] { return "spelling out like fields broke the plan"; });
  }

  /// These properties concern only words of level 2, so they hold of a saved plan that has none. Release 1.0 had not
  /// the passes that establish them, and its plans do not claim them.
  void assume_vacuous_properties() {
    Properties before = initial_properties();
    for (const Step& step : std::span(steps_).first(std::min(range_.begin, steps_.size()))) step.apply_to(before);
    for (const char* vacuous :
         {property::forms_resolved, property::settings_read, property::durations_resolved, property::settings_checked})
      if (before.contains(vacuous) && !holding_.contains(vacuous) &&
          !word_newer_than(1, plan_, deployment_.functions()))
        holding_.emplace(vacuous);
  }

  void take(std::size_t position) {
    const Step& step = steps_[position];
    if (plan_.has_any(Kind::definition) && position >= after_definitions(steps_)) refuse_definitions();
    // An earlier macro may have made more of them.
    const std::vector<plan::NodeId> calls = macro_calls(step, plan_);
    check_macro_calls(step, plan_, calls);
    if (!step.enabled) return;
    if (range_.claimed) require_needs(step);
    log::debug("running {}", step.name);

    const auto blame = [&] { return fmt::format("pass '{}' ({}) broke the plan", step.name, step.library); };
    const Clock::time_point started = Clock::now();
    const bool expands = !calls.empty();
    auto expansions = describe_expansions(step, plan_, calls);
    run_one(step, holding_, report_);
    if (expands) require_expanded(step, plan_);
    extensions_.expansions.merge(expansions);
    if (!extensions_.pending_macros.empty())
      extensions_.pending_macros = macro_names(std::span(steps_).subspan(position + 1));

    bool edited = false;
    if (expands || extensions_.has_raw_nodes) {
      edited = verify({}, blame);
      catch_up(position);
    }
    const Clock::time_point ran = Clock::now();
    step.apply_to(holding_);
    edited |= verify(holding_, blame);
    if (is_watched()) spell_out_for_caller();
    if (range_.after_pass) range_.after_pass(plan_, {step, edited, ran - started, Clock::now() - ran});
  }

  void run_one(const Step& step, const Properties& holding, const Report& report) {
    if (!host::traits_of(*step.pass).takes_like_fields) plan::spell_out(plan_);
    extensions_.from_is_recorded = holding.contains(property::from_recorded);
    host::PassEnvironment environment{deployment_.functions(), step.library, step.options,
                                      deployment_.switches(),  report,       extensions_};
    if (range_.on_remark) environment.on_remark = std::bind_front(range_.on_remark, std::cref(step));
    if (range_.on_pattern) environment.on_pattern = std::bind_front(range_.on_pattern, std::cref(step));
    run_step(step, steps_, plan_, environment);
  }

  /// A pass has made expressions or streams as a user would write them, so these have missed the passes before it. This
  /// runs the required ones among those again. Each leaves alone what it has done before, so only the new nodes change.
  /// Their warnings are dropped, since they were given the first time. A pass whose needs no longer hold is left out,
  /// such as one that needs each FROM whole.
  void catch_up(std::size_t position) {
    Properties holding = holding_;
    const std::span<const plan::NodeId> tops = plan_.operands(plan_.root());
    const std::vector order(tops.begin(), tops.end());
    const Report quiet = [](const Diagnostic&) {};
    const auto holds = [&](std::string_view property) { return holding.contains(property); };
    for (const Step& step : std::span(steps_).first(position)) {
      if (!step.enabled || std::ranges::none_of(host::items_of(step.pass->establishes), is_needed_by_engine) ||
          !std::ranges::all_of(host::items_of(step.pass->needs), holds))
        continue;
      run_one(step, holding, quiet);
      step.apply_to(holding);
    }
    extensions_.has_raw_nodes = false;
    // One of those passes sorts the streams, but a rewritten expression is no reason for another listing.
    const auto is_still_a_top = [&](plan::NodeId top) { return plan_.contains(top) && plan_.owner(top) == top; };
    if (holding_.contains(property::intervals) && !holding_.contains(property::sorted) &&
        order.size() == plan_.operands(plan_.root()).size() && std::ranges::all_of(order, is_still_a_top))
      plan_.set_operands(plan_.root(), order);
  }

  /// Gives whether the plan was edited since it was last verified. `blame` begins the message if it is broken.
  template <class Blame>
  bool verify(const Properties& holding, Blame blame) {
    try {
      return verifier_.check(holding);
    } catch (const verifier::Violation& violation) {
      throw verifier::as_error(violation, blame(), plan_.source());
    }
  }

  [[noreturn]] void refuse_definitions() const {
    const std::span<const plan::NodeId> tops = plan_.operands(plan_.root());
    const auto first = std::ranges::find(tops, Kind::definition, [&](plan::NodeId top) { return plan_.kind(top); });
    throw Error(Fault::plan, "DEFINE needs the pass 'expandDefinitions', which this pipeline does not run",
                first != tops.end() ? plan_.source().place(plan_.location(*first)) : Place{plan_.source().name},
                {"list it first under 'passes', after any pass that adds definitions, and leave it on",
                 "a manifest that says 'extends: default' gets the passes of each new release"});
  }

  void require_needs(const Step& step) const {
    for (const char* property : host::items_of(step.pass->needs))
      if (!holding_.contains(property))
        throw Error(Fault::plan, fmt::format("pass '{}' needs '{}', which the saved plan lacks", step.name, property),
                    {plan_.source().name}, {"resume with the manifest and the plugins that wrote the plan"});
  }

  const Deployment& deployment_;
  const Steps& steps_;
  plan::Plan& plan_;
  const PassRange& range_;
  const Report& report_;
  Properties holding_;
  host::Extensions extensions_;
  verifier::Verifier verifier_;
};

} // namespace

void with_report(const Deployment& deployment, const Report& report, const std::function<void(const Report&)>& work) {
  if (!deployment.warnings_are_errors()) return work(report);
  std::vector<Diagnostic> errors;
  const Report strict = [&](const Diagnostic& diagnostic) {
    if (diagnostic.severity != Severity::warning) return report(diagnostic);
    errors.emplace_back(diagnostic).severity = Severity::error;
  };
  Fault fault = Fault::plan;
  try {
    work(strict);
    if (errors.empty()) return;
    errors.back().help.emplace_back("warnings have been made errors");
  } catch (const Error& error) {
    fault = error.fault();
    errors.insert(errors.end(), error.diagnostics().begin(), error.diagnostics().end());
  }
  throw Error(fault, std::move(errors));
}

Properties run_passes(const Deployment& deployment, plan::Plan& plan, const PassRange& range, const Report& report) {
  Properties holding;
  with_report(deployment, report, [&](const Report& to) { holding = Runner(deployment, plan, range, to).run(); });
  return holding;
}

plan::Plan parse(const Deployment& deployment, SourceText query, const Report& report,
                 const syntax::Overrides& overrides) {
  std::optional<plan::Plan> parsed;
  with_report(deployment, report, [&](const Report& to) {
    parsed = syntax::parse(std::move(query), to, overrides, deployment.importable());
  });
  return *std::move(parsed);
}

plan::Plan compile(const Deployment& deployment, SourceText query, const Report& report,
                   const syntax::Overrides& overrides, LikeFields like_fields) {
  plan::Plan plan = parse(deployment, std::move(query), report, overrides);
  run_passes(deployment, plan, {.like_fields = like_fields}, report);
  return plan;
}

} // namespace rql::pipeline
