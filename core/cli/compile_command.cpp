// `rql compile`: prints a plan, whole or part of the way through the pipeline.
#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/compiler_options.hpp"
#include "core/cli/pass_trace.hpp"
#include "core/cli/query_options.hpp"
#include "core/present/dot.hpp"
#include "core/present/listing.hpp"
#include "core/present/plan_json.hpp"
#include "core/syntax/parser.hpp"

namespace rql::cli {
namespace {

struct CompileArguments {
  std::string path;
  std::string format;
  std::optional<std::string> start_after;
  std::optional<std::string> stop_after;
  TraceOptions trace;
  CompilerOptions compiler;
  QueryOptions changes;
};

pipeline::PassRange range_of(const CompileArguments& arguments, const pipeline::Steps& steps) {
  pipeline::PassRange range{.end = steps.size()};
  if (arguments.start_after) range.begin = pipeline::position_of(steps, *arguments.start_after, Fault::usage) + 1;
  if (arguments.stop_after) range.end = pipeline::position_of(steps, *arguments.stop_after, Fault::usage) + 1;
  if (range.end < range.begin)
    throw Error(Fault::usage, fmt::format("cannot stop after '{}', which comes before '{}'", *arguments.stop_after,
                                          *arguments.start_after));
  return range;
}

plan::Plan resume(const std::string& path, const pipeline::Step& last_done, pipeline::PassRange& range) {
  present::SavedPlan saved = present::read_plan_json(SourceText::read(path, limits::plan_bytes));
  const std::string& saved_after = saved.progress.last_pass;
  if (!last_done.answers_to(saved_after))
    throw Error(Fault::plan,
                fmt::format("the plan was saved after '{}', not after '{}'", abridged(saved_after), last_done.name),
                {path}, {fmt::format("use '--start-after {}'", abridged(saved_after))});
  range.claimed.emplace(saved.progress.properties.begin(), saved.progress.properties.end());
  return std::move(saved.plan);
}

void require_finished(const pipeline::Properties& holding, const std::string& path) {
  for (const std::string& property : pipeline::final_properties())
    if (!holding.contains(property))
      throw Error(Fault::plan, fmt::format("the saved plan lacks '{}', and no pass is left to establish it", property),
                  {path});
}

void compile(const CompileArguments& arguments) {
  const pipeline::Deployment deployment = arguments.compiler.deploy();
  const pipeline::Steps& steps = deployment.passes();
  pipeline::PassRange range = range_of(arguments, steps);
  PassTrace trace(arguments.trace, steps);
  trace.watch(range);

  const syntax::Overrides overrides = arguments.changes.overrides();
  plan::Plan plan = arguments.start_after
                        ? resume(arguments.path, steps[range.begin - 1], range)
                        : syntax::parse(SourceText::read(arguments.path, limits::query_bytes), report, overrides);
  if (arguments.start_after) syntax::apply_overrides(overrides, {}, plan);
  const pipeline::Properties holding = pipeline::run_passes(deployment, plan, range, report);
  if (!arguments.stop_after) require_finished(holding, arguments.path);
  trace.finish();

  if (arguments.format == "json") {
    present::write_plan_json(plan, {steps[range.end - 1].name, {holding.begin(), holding.end()}}, print);
  } else if (arguments.format == "dot") {
    print(present::dot(plan));
  } else {
    present::write_listing(plan, print);
  }
}

} // namespace

void add_compile_command(Command program) {
  const auto arguments = std::make_shared<CompileArguments>();
  const Command command = program.subcommand("compile", "Print the plan that a query compiles to");
  command.option("query", arguments->path, "The query; with --start-after, a saved plan").value_name("FILE").required();
  command.option("--format", arguments->format, "The form of the plan (default: listing; json with --stop-after)")
      .one_of({"listing", "json", "dot"});
  arguments->changes.add_to(command);
  arguments->compiler.add_to(command);
  arguments->trace.add_to(command);
  command.option("--stop-after", arguments->stop_after, "Print the plan as this pass leaves it").value_name("PASS");
  command.option("--start-after", arguments->start_after, "Resume from the JSON that --stop-after wrote")
      .value_name("PASS");
  command.on_run([arguments] {
    if (arguments->format.empty()) arguments->format = arguments->stop_after ? "json" : "listing";
    compile(*arguments);
  });
}

} // namespace rql::cli
