// `rql compile`: prints a plan, whole or part of the way through the pipeline.
#include <fmt/core.h>
#include <rql/properties.hpp>

#include "apps/common/compiler_options.hpp"
#include "apps/common/query_options.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/pass_trace.hpp"
#include "apps/rql/query_file.hpp"
#include "core/plan/json.hpp"
#include "core/plan/like_fields.hpp"
#include "core/present/columns.hpp"
#include "core/present/dot.hpp"
#include "core/present/listing.hpp"
#include "core/run/preview.hpp"

namespace rql::cli {
namespace {

struct CompileArguments {
  std::string path;
  std::string format;
  std::optional<std::string> start_after;
  std::optional<std::string> stop_before;
  std::optional<std::string> stop_after;
  TraceOptions trace;
  CompilerOptions compiler;
  QueryOptions changes;

  bool stops_early() const { return stop_before || stop_after; }
};

/// Counted over the passes of both levels.
std::size_t end_of_range(const CompileArguments& arguments, const pipeline::Steps& steps) {
  if (arguments.stop_before) return pipeline::position_of(steps, *arguments.stop_before, Fault::usage);
  if (arguments.stop_after) return pipeline::position_of(steps, *arguments.stop_after, Fault::usage) + 1;
  return steps.size();
}

bool stops_among_columns(const CompileArguments& arguments, const pipeline::Steps& steps) {
  const std::optional<std::string>& name = arguments.stop_before ? arguments.stop_before : arguments.stop_after;
  return name && steps[pipeline::position_of(steps, *name, Fault::usage)].works_on_columns();
}

void check_start(const CompileArguments& arguments, const pipeline::Steps& steps, const QueryFile& file) {
  if (arguments.start_after) {
    const std::size_t position = pipeline::position_of(steps, *arguments.start_after, Fault::usage);
    if (!file.range.claimed)
      throw Error(Fault::syntax, "this is a query, and --start-after needs a saved plan", {file.plan.source().name},
                  {"'--stop-after PASS' writes one"});
    if (file.range.begin != position + 1)
      throw Error(Fault::plan,
                  file.range.begin == 0 ? "the plan was saved before the first pass"
                                        : fmt::format("the plan was saved after '{}', not after '{}'",
                                                      steps[file.range.begin - 1].name, steps[position].name),
                  {arguments.path},
                  {file.range.begin == 0 ? "leave out --start-after"
                                         : fmt::format("use '--start-after {}'", steps[file.range.begin - 1].name)});
  }
  if (file.range.end < file.range.begin)
    throw Error(Fault::usage, fmt::format("cannot stop at '{}', since the plan was saved after '{}'",
                                          arguments.stop_before ? *arguments.stop_before : *arguments.stop_after,
                                          steps[file.range.begin - 1].name));
}

plan::Progress progress_after(const QueryFile& file, const pipeline::Steps& steps, const pipeline::Properties& holding,
                              std::size_t end) {
  plan::Progress progress = file.earlier;
  progress.properties = {holding.begin(), holding.end()};
  for (std::size_t position = file.range.begin; position < end; ++position) {
    progress.last_pass = steps[position].name;
    if (steps[position].enabled) progress.passes.push_back(steps[position].name);
  }
  return progress;
}

void compile(const CompileArguments& arguments) {
  const pipeline::Deployment deployment = arguments.compiler.deploy();
  const pipeline::Steps& steps = deployment.all_passes();
  const std::size_t stream_passes = deployment.passes().size();
  const std::size_t end = end_of_range(arguments, steps);
  const bool prints_columns = stops_among_columns(arguments, steps);
  if (prints_columns && arguments.format == "dot")
    throw Error(Fault::usage, "a graph shows streams, not columns", {}, {"use '--format listing' or '--format json'"});
  PassTrace trace(arguments.trace, deployment);
  QueryFile file = open_query(arguments.path, deployment, arguments.changes.overrides());
  file.range.end = std::min(end, stream_passes);
  check_start(arguments, steps, file);
  trace.watch(file.range, deployment.passes());

  plan::Plan& plan = file.plan;
  const pipeline::Properties holding = pipeline::run_passes(deployment, plan, file.range, report);
  if (!arguments.stops_early() || prints_columns) require_finished(holding, arguments.path);
  std::optional<plan::Plan> columns;
  if (prints_columns || (trace.names_column_pass() && !arguments.stops_early())) {
    pipeline::PassRange range{.end = end - stream_passes};
    trace.watch(range, deployment.column_passes());
    columns = run::preview_columns(plan, deployment, {run::usual_subscriptions(plan)}, range, report);
  }
  trace.finish();
  if (!prints_columns) plan::spell_out(plan);

  if (prints_columns && arguments.format == "json") {
    plan::write_plan_json(*columns, progress_after(file, steps, {property::columns}, end), print);
  } else if (prints_columns) {
    print(present::column_listing(*columns));
  } else if (arguments.format == "json") {
    plan::write_plan_json(plan, progress_after(file, steps, holding, file.range.end), print);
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
  command.option("query", arguments->path, "The query or a saved plan; - for standard input")
      .value_name("FILE")
      .required();
  command.option("--format", arguments->format, "The form of the plan (default: listing; json if it stops early)")
      .one_of({"listing", "json", "dot"});
  arguments->changes.add_to(command);
  arguments->compiler.add_to(command);
  arguments->trace.add_to(command);
  const Option stop_before =
      command.option("--stop-before", arguments->stop_before, "Print the plan as this pass gets it").value_name("PASS");
  command.option("--stop-after", arguments->stop_after, "Print the plan as this pass leaves it")
      .value_name("PASS")
      .excludes(stop_before);
  command.option("--start-after", arguments->start_after, "Check that the plan was saved after this pass")
      .value_name("PASS");
  command.on_run([arguments] {
    if (arguments->format.empty()) arguments->format = arguments->stops_early() ? "json" : "listing";
    compile(*arguments);
  });
}

} // namespace rql::cli
