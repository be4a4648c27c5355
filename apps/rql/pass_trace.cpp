#include "apps/rql/pass_trace.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "core/pipeline/libraries.hpp"
#include "core/present/attributes.hpp"
#include "core/present/columns.hpp"
#include "core/present/diff.hpp"
#include "core/present/listing.hpp"

namespace rql::cli {
namespace {

std::string listing_of(const plan::Plan& plan) {
  return plan.has_any(Kind::run) ? present::column_listing(plan) : present::listing(plan);
}

void print_plan_if_named(const std::vector<std::string>& names, std::string_view when, const pipeline::Step& step,
                         const plan::Plan& plan) {
  if (std::ranges::any_of(names, [&](const auto& name) { return name == "all" || step.answers_to(name); }))
    print_aside(
        fmt::format("=== {} {} ===\n{}{}", when, step.name, listing_of(plan), present::invented_attributes(plan)));
}

} // namespace

void TraceOptions::add_to(Command command) {
  command.option("--print-before", print_before, "Show the plan before this pass; may be repeated")
      .value_name("PASS|all");
  command.option("--print-after", print_after, "Show the plan after this pass; may be repeated").value_name("PASS|all");
  command.flag("--print-changed", print_changed, "Show a diff for each pass that changes the plan");
  command.flag("--time-passes", time_passes, "Show how long each pass and the verifier take");
}

PassTrace::PassTrace(const TraceOptions& options, const pipeline::Deployment& deployment)
    : options_(options), deployment_(deployment) {
  const pipeline::Steps& steps = deployment.all_passes();
  for (const auto& [when, names] : {std::pair{"before", options.print_before}, {"after", options.print_after}})
    for (const std::string& name : names) {
      if (name == "all") continue;
      const pipeline::Step& step = steps[pipeline::position_of(steps, name, Fault::usage)];
      names_column_pass_ |= step.works_on_columns();
      if (!step.enabled)
        report({Severity::warning, {}, fmt::format("pass '{}' is off, so nothing is printed {} it", name, when)});
    }
}

void PassTrace::watch(pipeline::PassRange& range, const pipeline::Steps& steps) {
  watched_ = std::span(steps).first(std::min(range.end, steps.size()));
  if (options_.print_before.empty() && options_.print_after.empty() && !options_.print_changed)
    range.like_fields = pipeline::LikeFields::kept;
  range.on_start = [this, begin = range.begin](const plan::Plan& plan) {
    on_start(plan);
    before_next_pass(plan, begin);
  };
  range.after_pass = [this](const plan::Plan& plan, const pipeline::Outcome& outcome) {
    after_pass(plan, outcome);
    before_next_pass(plan, &outcome.step - watched_.data() + 1);
  };
}

void PassTrace::on_start(const plan::Plan& plan) {
  timings_.push_back({plan.has_any(Kind::run) ? "(finding constants, lowering and the first check)"
                                              : "(reading, parsing and the first check)",
                      std::chrono::steady_clock::now() - started_,
                      {}});
  if (options_.print_changed) last_listing_ = listing_of(plan);
}

void PassTrace::before_next_pass(const plan::Plan& plan, std::size_t position) {
  while (position < watched_.size() && !watched_[position].enabled) ++position;
  if (position >= watched_.size()) return;
  print_plan_if_named(options_.print_before, "before", watched_[position], plan);
  if (options_.print_changed && is_third_party(watched_[position]))
    last_attributes_ = present::unlisted_attributes(plan);
}

void PassTrace::after_pass(const plan::Plan& plan, const pipeline::Outcome& outcome) {
  timings_.push_back({outcome.step.name, outcome.running, outcome.verifying});
  print_plan_if_named(options_.print_after, "after", outcome.step, plan);
  if (options_.print_changed && outcome.edited) show_changes(plan, outcome.step);
  started_ = std::chrono::steady_clock::now();
}

void PassTrace::show_changes(const plan::Plan& plan, const pipeline::Step& step) {
  std::string listing = listing_of(plan);
  std::string hunks = present::diff(last_listing_, listing);
  if (is_third_party(step)) hunks += present::diff(last_attributes_, present::unlisted_attributes(plan));
  if (!hunks.empty()) print_aside(fmt::format("--- before {0}\n+++ after {0}\n{1}", step.name, hunks));
  last_listing_ = std::move(listing);
}

bool PassTrace::is_third_party(const pipeline::Step& step) const {
  return !deployment_.libraries().is_bundled(step.library);
}

void PassTrace::finish() const {
  if (!options_.time_passes) return;
  Timing total{"total", {}, {}};
  for (const Timing& each : timings_) {
    total.running += each.running;
    total.verifying += each.verifying;
  }
  const auto row = [whole = total.running + total.verifying](const Timing& each) {
    return fmt::format("{:10.3f} {:12.3f} {:6.1f}%  {}\n", 1e3 * each.running.count(), 1e3 * each.verifying.count(),
                       100 * (each.running + each.verifying) / whole, each.name);
  };
  std::string table = fmt::format("{:>10} {:>12} {:>7}  {}\n", "pass ms", "verifier ms", "share", "pass");
  for (const Timing& each : timings_) table += row(each);
  print_aside(table + row(total));
}

} // namespace rql::cli
