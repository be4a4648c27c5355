#include "core/cli/pass_trace.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/cli/console.hpp"
#include "core/present/diff.hpp"
#include "core/present/listing.hpp"

namespace rql::cli {

void TraceOptions::add_to(Command command) {
  command.option("--print-after", print_after, "Show the plan after this pass; may be repeated").value_name("PASS|all");
  command.flag("--print-changed", print_changed, "Show a diff for each pass that changes the plan");
  command.flag("--time-passes", time_passes, "Show how long each pass and the verifier take");
}

PassTrace::PassTrace(const TraceOptions& options, const pipeline::Steps& steps) : options_(options) {
  for (const std::string& name : options.print_after)
    if (name != "all" && !steps[pipeline::position_of(steps, name, Fault::usage)].enabled)
      report({Severity::warning, {}, fmt::format("pass '{}' is off, so nothing is printed after it", name)});
}

void PassTrace::watch(pipeline::PassRange& range) {
  range.on_start = [this](const plan::Plan& plan) { on_start(plan); };
  range.after_pass = [this](const plan::Plan& plan, const pipeline::Outcome& outcome) { after_pass(plan, outcome); };
}

void PassTrace::on_start(const plan::Plan& plan) {
  timings_.push_back({"(reading, parsing and the first check)", std::chrono::steady_clock::now() - started_, {}});
  if (options_.print_changed) last_listing_ = present::listing(plan);
}

void PassTrace::after_pass(const plan::Plan& plan, const pipeline::Outcome& outcome) {
  const pipeline::Step& step = outcome.step;
  timings_.push_back({step.name, outcome.running, outcome.verifying});
  if (std::ranges::any_of(options_.print_after,
                          [&](const auto& name) { return name == "all" || step.answers_to(name); }))
    print_aside(fmt::format("=== after {} ===\n{}", step.name, present::listing(plan)));
  if (options_.print_changed && outcome.edited) show_changes(plan, step.name);
}

void PassTrace::show_changes(const plan::Plan& plan, const std::string& pass) {
  std::string listing = present::listing(plan);
  if (const std::string hunks = present::diff(last_listing_, listing); !hunks.empty())
    print_aside(fmt::format("--- before {0}\n+++ after {0}\n{1}", pass, hunks));
  last_listing_ = std::move(listing);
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
