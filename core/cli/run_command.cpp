// rql run: runs a query, and stores or prints its streams.
#include <charconv>
#include <memory>

#include <rql/format.hpp>

#include "core/cli/commands.hpp"
#include "core/cli/compiler_options.hpp"
#include "core/cli/input_options.hpp"
#include "core/cli/progress_bar.hpp"
#include "core/cli/run_summary.hpp"

namespace rql::cli {
namespace {

struct Request {
  std::string query;
  CompilerOptions compiler;
  InputOptions input;
  run::Storing storing;
  std::vector<std::string> printed;
  std::string format = "table";
  bool exact = false;
  bool realtime = false;
  std::int64_t threads = 0;
  std::optional<std::string> part;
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
    throw Error(Fault::usage, format("--part: '{}' is not a part", abridged(text)), {},
                {"give I/N with I from 1 to N, as in 2/4"});
  return {index, count};
}

run::Options options_for(const Request& request) {
  run::Options options = request.input.to_run_options();
  if (request.realtime) options.ending = run::Ending::limit;
  options.paced = request.realtime;
  options.threads = request.threads;
  if (request.part) options.part = parse_part(*request.part);
  options.storing = request.storing;
  options.printed = request.printed;
  options.style = {present::record_format(request.format), request.exact};
  return options;
}

void run_query(const Request& request) {
  run::Options options = options_for(request);
  const pipeline::Deployment deployment = request.compiler.deploy();
  const plan::Plan plan = pipeline::compile_file(deployment, request.query, report);

  const bool printing = !options.printed.empty();
  ProgressBar bar;
  if (ProgressBar::is_possible(printing))
    options.on_progress = [&](double seconds, std::optional<double> share) { bar.show(seconds, share); };
  const auto report_beside_bar = [&](const Diagnostic& diagnostic) {
    bar.clear();
    report(diagnostic);
  };
  const run::Summary summary = run::run(plan, deployment, options, report_beside_bar,
                                        run::Interrupts({.signals = true, .closed_output = printing}));
  bar.clear();
  show_summary(summary, options);
}

} // namespace

void add_run_command(Command program) {
  const auto request = std::make_shared<Request>();
  const Command command = program.subcommand("run", "Run a query, and store or print its streams");
  command.option("query", request->query, "The query file").value_name("FILE").required();
  command.option("--storage", request->storing.directory, "Where to store the artifacts; created if missing")
      .value_name("DIR");
  command.flag("--overwrite", request->storing.overwrite, "Replace artifacts that have another schema");
  command.option("--print", request->printed, "Print this stream's records; may be repeated").value_name("STREAM");
  command.option("--format", request->format, "How to print; a table by default")
      .one_of(present::record_format_names());
  command.flag("--exact", request->exact, "Print a RATIONAL as n/d");
  request->input.add_to(command);
  const Option realtime =
      command.flag("--realtime", request->realtime, "Keep pace with the clock, until --duration or a signal");
  command.flag("--allow-system", request->storing.allow_system, "Let rules run shell commands with DO SYSTEM");
  command.option("--threads", request->threads, "The most threads to use; by default, one for each core")
      .value_name("N")
      .between(1, 1024);
  command.option("--part", request->part, "Compute only the I-th of N stretches of time, from 1")
      .value_name("I/N")
      .excludes(realtime);
  request->compiler.add_to(command);
  command.on_run([request] { run_query(*request); });
}

} // namespace rql::cli
