// rql run: runs a query, and stores or prints its streams.
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <memory>

#include <fmt/core.h>

#include "apps/common/compiler_options.hpp"
#include "apps/common/process.hpp"
#include "apps/common/query_options.hpp"
#include "apps/common/standard_output.hpp"
#include "apps/common/stop_signals.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/each_file.hpp"
#include "apps/rql/handover.hpp"
#include "apps/rql/input_options.hpp"
#include "apps/rql/progress_bar.hpp"
#include "apps/rql/query_file.hpp"
#include "apps/rql/run_summary.hpp"
#include "apps/rql/shaping_options.hpp"
#include "apps/server/server.hpp"
#include "core/run/exporting.hpp"
#include "core/run/run.hpp"

namespace rql::cli {
namespace {

struct RunArguments {
  std::string query;
  CompilerOptions compiler;
  QueryOptions changes;
  std::vector<std::string> each;
  InputOptions input;
  run::Storing storing;
  bool overwrite = false;
  bool append = false;
  std::vector<std::string> printed;
  std::vector<std::string> exported;
  ShapingOptions shaping;
  run::PrintStyle style;
  bool realtime = false;
  bool profile = false;
  std::int64_t threads = 0;
  std::optional<std::string> part;
  std::optional<std::string> served_as;
};

/// Gives 0 for anything but a whole number.
std::int64_t parse_count(std::string_view digits) {
  std::int64_t count = 0;
  return std::from_chars(digits.begin(), digits.end(), count).ptr == digits.end() ? count : 0;
}

run::Part parse_part(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::int64_t index = parse_count(text.substr(0, slash));
  const std::int64_t count = slash == std::string_view::npos ? 0 : parse_count(text.substr(slash + 1));
  if (index < 1 || index > count)
    throw Error(Fault::usage, fmt::format("--part: '{}' is not a part", abridged(text)), {},
                {"give I/N with I from 1 to N, as in 2/4"});
  return {index, count};
}

run::Options options_for(const RunArguments& arguments) {
  run::Options options = arguments.input.to_run_options(arguments.realtime);
  options.paced = options.stopping_is_normal = options.warns_of_backlog = arguments.realtime;
  if (arguments.realtime) options.device_timeout = 0;
  options.waits_for_writers = !arguments.realtime;
  options.threads = arguments.threads;
  if (arguments.part) options.part = parse_part(*arguments.part);
  options.storing = arguments.storing;
  if (arguments.overwrite) options.storing->mode = storage::Mode::overwrite;
  if (arguments.append) options.storing->mode = storage::Mode::append;
  if (arguments.served_as) {
    ipc::check_instance_name(*arguments.served_as);
    // Clients look at the files during the run, and one of them may end it.
    options.storing->publishing = storage::Publishing::in_place;
    options.stopping_is_normal = true;
  }
  return options;
}

run::Summary serve(const RunArguments& arguments, const pipeline::Deployment& deployment, server::Job job,
                   run::Control& control) {
  allow_many_open_files();
  const ipc::Instance instance{*arguments.served_as, ipc::current_bus(), arguments.realtime ? "" : "FU"};
  return server::Server({instance}, deployment, std::move(job), control, report, [](const Diagnostic&) {}).serve();
}

std::vector<run::ExportOrder> export_orders(const RunArguments& arguments) {
  std::vector<run::ExportOrder> orders;
  for (const host::WrittenOption& pair :
       parse_pairs(arguments.exported, "--export", "STREAM=FILE, as in result=out.csv"))
    orders.push_back({pair.name, pair.text});
  return orders;
}

bool records_from_device(const plan::Plan& plan, const run::Storing& storing) {
  const auto is_device = [&](plan::NodeId source) {
    const std::string path = host::declaration_of(plan, source).path;
    std::error_code ignored;
    return std::filesystem::is_character_file(path, ignored) && !input::is_memory_device(path);
  };
  return std::ranges::any_of(run::declarations(plan), is_device) && !run::stored_streams(plan, storing).empty();
}

std::vector<std::string> still_printed(std::vector<std::string> streams, const plan::Plan& next) {
  std::erase_if(streams, [&](const std::string& name) {
    if (next.find(name) != plan::NodeId::none) return false;
    report({.severity = Severity::warning,
            .message = fmt::format("the new plan has no stream '{}' to print", abridged(name))});
    return true;
  });
  return streams;
}

void run_query(const RunArguments& arguments) {
  run::Options options = options_for(arguments);
  const std::vector<run::ExportOrder> orders = export_orders(arguments);
  const run::Shaping shaping = arguments.shaping.shaping(!arguments.printed.empty(), !orders.empty());
  const pipeline::Deployment deployment = arguments.compiler.deploy();
  if (!arguments.each.empty())
    return run_on_each_file({arguments.each, arguments.query, arguments.changes.overrides(), orders, arguments.printed,
                             arguments.style, shaping, options},
                            deployment);
  QueryFile file = compile_query(arguments.query, deployment, arguments.changes.overrides());
  options.storing->history = {file.earlier.constants, file.range.begin, file.earlier.passes};
  const auto compiled = std::make_shared<const plan::Plan>(std::move(file.plan));
  const plan::Plan& plan = *compiled;
  settle_handover(deployment, plan, {}, orders);
  allow_open_files_for(plan);
  run::warn_of_misleading_files(plan, deployment.writers(), report);

  Profiler profiler;
  if (arguments.profile) options.tuning.profiler = &profiler;
  run::Control control;
  std::unique_ptr<run::TextDestination> output;
  std::optional<run::PrintSink> printer;
  const bool printing = !arguments.printed.empty();
  const bool cannot_wait = options.paced || records_from_device(plan, *options.storing);
  if (printing && cannot_wait) output = std::make_unique<UnblockedOutput>(control);
  if (printing && !cannot_wait) output = std::make_unique<StandardOutput>(control);
  if (printing)
    options.sinks.push_back(&printer.emplace(plan, deployment, arguments.printed, arguments.style, shaping,
                                             options.paced, *output, report));
  ProgressBar bar;
  if (ProgressBar::is_possible(printing) && !arguments.served_as)
    options.on_progress = [&](double seconds, std::optional<double> share) { bar.show(seconds, share); };
  const auto report_beside_bar = [&](const Diagnostic& diagnostic) {
    bar.clear();
    report(diagnostic);
  };
  const StopSignals signals(control);
  std::optional<run::ExportSink> exporter;
  const bool is_live = options.paced || run::first_live_source(plan) != plan::NodeId::none;
  const run::Exporting exporting{orders, shaping, arguments.storing.directory, arguments.append, is_live};
  if (!orders.empty()) {
    options.sinks.push_back(&exporter.emplace(plan, deployment, exporting, report_beside_bar));
    if (options.ending == run::Ending::input && !is_live) control.outlive_reader();
  }
  // No failure to print or export may keep a new plan from recording, so it waits for the end.
  std::exception_ptr earlier_failure;
  const auto sinks_again = [&](const plan::Plan& next) {
    std::vector<run::Sink*> sinks;
    const auto attempt = [&](const auto& step) {
      try {
        step();
      } catch (const Error& error) {
        report(error.diagnostics().front());
        earlier_failure = std::current_exception();
      }
    };
    try {
      if (exporter) exporter->raise_failure();
    } catch (const Error&) {
      earlier_failure = std::current_exception();
    }
    if (printing)
      attempt([&] {
        sinks.push_back(&printer.emplace(next, deployment, still_printed(arguments.printed, next), arguments.style,
                                         shaping, arguments.realtime, *output, report));
      });
    if (!orders.empty())
      attempt([&] {
        sinks.push_back(&exporter.emplace(next, deployment, run::taken_over(exporting, next, report), report));
      });
    return sinks;
  };
  const run::Summary summary =
      arguments.served_as
          ? serve(arguments, deployment, {compiled, arguments.changes.overrides(), options, sinks_again}, control)
          : run::run(plan, deployment, options, report_beside_bar, control);
  bar.clear();
  show_summary(summary, options);
  if (arguments.profile) show_profile(profiler, plan.source());
  if (exporter) exporter->raise_failure();
  if (earlier_failure) std::rethrow_exception(earlier_failure);
}

} // namespace

void add_run_command(Command program) {
  const auto arguments = std::make_shared<RunArguments>();
  const Command command = program.subcommand("run", "Run a query, and store or print its streams");
  command.option("query", arguments->query, "The query or a saved plan; - for standard input")
      .value_name("FILE")
      .required();
  const Option each =
      command
          .option("--each", arguments->each, "Run once for each file that matches, and store nothing; may be repeated")
          .value_name("STREAM=PATTERN");
  command.option("--storage", arguments->storing.directory, "Where to store the artifacts; created if missing")
      .value_name("DIR")
      .excludes(each);
  const Option overwrite = command.flag("--overwrite", arguments->overwrite,
                                        "Replace whatever is there: a recording, another schema or another file");
  const Option append = command.flag("--append", arguments->append, "Write after the records that are already stored")
                            .excludes(overwrite);
  command.flag("--sync", arguments->storing.sync, "End only once the results are on the disk").excludes(each);
  command.option("--print", arguments->printed, "Print this stream's records; may be repeated").value_name("STREAM");
  command.option("--format", arguments->style.format, "How to print; a table by default")
      .one_of(run::PrintStyle::formats);
  command.flag("--exact", arguments->style.exact, "Print a RATIONAL as n/d");
  command
      .option("--export", arguments->exported, "Write a stream in the format of the file's extension; may be repeated")
      .value_name("STREAM=FILE");
  arguments->shaping.add_to(command);
  arguments->input.add_to(command);
  const Option realtime = command.flag("--realtime", arguments->realtime, "Keep pace with the clock");
  command.flag("--allow-system", arguments->storing.allow_system, "Let rules run shell commands with DO SYSTEM")
      .excludes(each);
  command.option("--threads", arguments->threads, "The most threads to use; by default, one for each core")
      .value_name("N")
      .between(1, 1024);
  const Option serve =
      command.option("--serve", arguments->served_as, "Let xqry follow and add to the run, under this name")
          .value_name("NAME");
  const Option profile =
      command.flag("--profile", arguments->profile, "Show the share of time of each expression, source and sink")
          .excludes(serve);
  command.option("--part", arguments->part, "Compute only the I-th of N spans of time, from 1")
      .value_name("I/N")
      .excludes(realtime)
      .excludes(serve)
      .excludes(append)
      .excludes(each);
  each.excludes(overwrite).excludes(append).excludes(realtime).excludes(serve).excludes(profile);
  arguments->changes.add_to(command);
  arguments->compiler.add_to(command);
  command.on_run([arguments] { run_query(*arguments); });
}

} // namespace rql::cli
