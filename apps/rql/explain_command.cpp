// `rql explain`: shows the columns that a run would compute, and what each optimisation did.
#include "apps/common/compiler_options.hpp"
#include "apps/common/query_options.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/pass_trace.hpp"
#include "apps/rql/query_file.hpp"
#include "core/run/explanation.hpp"
#include "core/run/preview.hpp"

namespace rql::cli {
namespace {

struct ExplainArguments {
  std::string path;
  std::string format = "text";
  std::vector<std::string> printed;
  bool realtime = false;
  TraceOptions trace;
  CompilerOptions compiler;
  QueryOptions changes;
};

void explain_query(const ExplainArguments& arguments) {
  const pipeline::Deployment deployment = arguments.compiler.deploy();
  PassTrace trace(arguments.trace, deployment);
  run::PassLog log;
  QueryFile file = open_query(arguments.path, deployment, arguments.changes.overrides());
  trace.watch(file.range, deployment.passes());
  log.watch(file.range);
  require_finished(pipeline::run_passes(deployment, file.plan, file.range, report), arguments.path);

  pipeline::PassRange range;
  trace.watch(range, deployment.column_passes());
  log.watch(range);
  const run::Preview preview{
      run::usual_subscriptions(file.plan, arguments.printed), {.paced = arguments.realtime}, report};
  const run::Explanation explanation(deployment, log,
                                     run::preview_columns(file.plan, deployment, preview, range, report));
  trace.finish();
  print(arguments.format == "json" ? explanation.json() : explanation.text());
}

} // namespace

void add_explain_command(Command program) {
  const auto arguments = std::make_shared<ExplainArguments>();
  const Command command =
      program.subcommand("explain", "Show what a run would compute, and what each optimisation did");
  command.option("query", arguments->path, "The query or a saved plan; - for standard input")
      .value_name("FILE")
      .required();
  command.option("--format", arguments->format, "The form of the explanation").one_of({"text", "json"});
  command.option("--print", arguments->printed, "For a run that prints or exports this stream; may be repeated")
      .value_name("STREAM");
  command.flag("--realtime", arguments->realtime, "For a run that keeps pace with the clock");
  arguments->changes.add_to(command);
  arguments->compiler.add_to(command);
  arguments->trace.add_to(command);
  command.on_run([arguments] { explain_query(*arguments); });
}

} // namespace rql::cli
