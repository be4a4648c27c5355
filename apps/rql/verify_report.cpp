#include "apps/rql/verify_report.hpp"

#include <fmt/format.h>

#include "apps/common/console.hpp"
#include "apps/rql/run_summary.hpp"
#include "apps/verify/laws.hpp"
#include "apps/verify/random/search.hpp"
#include "core/host/functions.hpp"
#include "core/present/printable.hpp"

namespace rql::cli {
namespace {

using check::Verdict;

Place place_of_stream(const plan::Plan& plan, const std::string& name) {
  const plan::NodeId stream = plan.find(name);
  return stream != plan::NodeId::none ? plan.source().place(plan.location(stream)) : Place{};
}

Diagnostic show_unsteadiness(const check::Unsteadiness& unsteadiness, check::Deployments& deployments,
                             const plan::Plan& plan) {
  if (!unsteadiness.pass.empty()) {
    print_line(fmt::format("UNSTEADY {}: two equal compilations differ", unsteadiness.pass));
    return {.message = fmt::format("pass '{}' compiles the same query in two ways", unsteadiness.pass),
            .help = {"a pass must keep nothing from one plan to the next, as a 'static' does"}};
  }
  const check::Difference& difference = unsteadiness.difference;
  const std::vector<std::string> names = check::unsteady_among(deployments, unsteadiness.functions);
  const std::string_view what =
      unsteadiness.needs_other_batches ? "two runs in other batches and threads differ" : "two equal runs differ";
  print_line(fmt::format("UNSTEADY {}: {}: {}: {} and then {}",
                         names.empty() ? "the input" : fmt::to_string(fmt::join(names, " or ")), what,
                         difference.place(), abridged(difference.first), abridged(difference.second)));
  Diagnostic fault{.place = place_of_stream(plan, difference.stream), .message = std::string(what)};
  if (names.empty()) {
    fault.help = {"no third-party function is involved, so a source's file or its reader gave other records"};
    return fault;
  }
  std::vector<std::string> suspects;
  for (const std::string& name : names)
    suspects.push_back(fmt::format("'{}' ({})", name, deployments.whole().functions().find(name)->library));
  fault.message += fmt::format(", because of function {}", fmt::join(suspects, " or "));
  fault.help = {unsteadiness.needs_other_batches
                    ? "its results must not depend on how the rows are cut into batches, nor on the thread"
                    : "it must keep nothing in a 'static' or a global, nor read a clock; to remember, be a recurrence"};
  return fault;
}

Diagnostic show_difference(const check::Deployments::Part& guilty, const Verdict& verdict, const plan::Plan& plan) {
  const std::string& part = guilty.name;
  const check::Difference& difference = *verdict.comparison.difference;
  const std::string condition =
      verdict.only_without.empty() ? "" : fmt::format(", when {} is off", fmt::join(verdict.only_without, " and "));
  print_line(fmt::format("DIFFERS  {}: {}: {} with it, {} without{}", part, difference.place(),
                         abridged(difference.first), abridged(difference.second), condition));
  std::vector<std::string> help{fmt::format("--disable {} turns it off", part)};
  if (guilty.is_inexact)
    help.insert(help.begin(),
                fmt::format("it may move a floating value by {:g} of its field's scale, and change nothing else",
                            guilty.tolerance));
  return {.place = place_of_stream(plan, difference.stream),
          .message = fmt::format("the result changes with {}, first at {}", part, difference.place()),
          .help = std::move(help)};
}

} // namespace

void print_line(const std::string& text) { print(present::printable(text) + '\n'); }

void check_laws(const pipeline::Deployment& deployment, const std::set<std::string>& functions) {
  std::vector<Diagnostic> faults;
  for (const std::string& name : functions) {
    const host::Function& function = *deployment.functions().find(name);
    const std::optional<check::Breach> breach = check::broken_law(function, deployment);
    if (!breach) continue;
    print_line(fmt::format("WRONG    {}: {}", name, breach->evidence));
    faults.push_back({.message = fmt::format("function '{}' ({}) is wrong: {}", name, function.library, breach->law),
                      .help = {breach->advice}});
  }
  if (!faults.empty()) throw Error(Fault::run, std::move(faults));
}

void show_success(bool some_values_moved) {
  print_line(
      fmt::format("no optional pass changes a value{}", some_values_moved ? ", except within its tolerance" : ""));
}

void show_deviation(const std::string& part, const check::Deviation& deviation) {
  std::string line = fmt::format("inexact  {}: {} changed; the largest difference is {:.3g}", part,
                                 counted(deviation.values, "value"), deviation.largest);
  if (deviation.largest > 0)
    line += fmt::format(" ({:.3g} of its field's scale), at {}: {} with it, {} without", deviation.share,
                        deviation.where.place(), deviation.where.first, deviation.where.second);
  print_line(deviation.changes_firings ? line + "; a rule fires at other records" : line);
}

std::vector<Diagnostic> show_findings(const check::Findings& findings, check::Deployments& deployments,
                                      const plan::Plan& plan, bool only_faults) {
  if (findings.unsteadiness) return {show_unsteadiness(*findings.unsteadiness, deployments, plan)};
  std::vector<Diagnostic> faults;
  for (std::size_t part = 0; const Verdict& verdict : findings.verdicts) {
    const check::Deployments::Part& judged = deployments.parts()[part++];
    const std::string& name = judged.name;
    const std::string records = counted(verdict.comparison.records, "record");
    if (only_faults && verdict.kind != Verdict::Kind::differs) continue;
    switch (verdict.kind) {
    case Verdict::Kind::idle:
      print_line(fmt::format("same     {}: {} (the plan is the same without it)", name, records));
      break;
    case Verdict::Kind::same: print_line(fmt::format("same     {}: {}", name, records)); break;
    case Verdict::Kind::inexact: show_deviation(name, verdict.comparison.deviation); break;
    case Verdict::Kind::cleared:
      print_line(fmt::format("cleared  {}: it only decides whether another's fault shows", name));
      break;
    case Verdict::Kind::differs: faults.push_back(show_difference(judged, verdict, plan)); break;
    }
  }
  if (faults.empty() && findings.witness)
    faults.push_back({.message = "the result changes with the optional passes, though with no single one of them"});
  return faults;
}

} // namespace rql::cli
