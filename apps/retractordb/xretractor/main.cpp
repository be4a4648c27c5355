// The program `xretractor`: RetractorDB's command line, messages and exit codes, on the same compiler and engine.
#include <span>

#include <fmt/core.h>

#include "apps/common/compiler_options.hpp"
#include "apps/common/query_options.hpp"
#include "apps/retractordb/xretractor/config.hpp"
#include "apps/retractordb/xretractor/run.hpp"
#include "apps/retractordb/xretractor/show.hpp"
#include "apps/server/statements.hpp"
#include "core/base/limits.hpp"
#include "core/present/printable.hpp"

namespace rql::cli {
namespace {

enum ExitCode {
  failure = 1,
  bad_option = 4,
  input_output = 5,
  taken = 16,
  conflicting_options = 22,
  running = 37,
  plan_refused = 71
};

constexpr OptionName option_names[] = {
    {Request::source_file, "--source {}=PATH"},
    {Request::plugin, "--plugin"},
};

/// -c changes the meaning of other letters, so it has to be found before they are declared.
bool asks_only_to_compile(std::span<const char* const> arguments) {
  for (const std::string_view argument : arguments) {
    if (argument == "--") break;
    if (argument == "--onlycompile") return true;
    // In a group of letters, all that follows one that takes text is its value.
    const std::size_t stop = argument.find_first_of("cqgnw-", 1);
    if (argument.starts_with('-') && stop != std::string_view::npos && argument[stop] == 'c') return true;
  }
  return false;
}

std::string build_info(const host::Switches& switches) {
  std::string text;
  host::Switches others = switches;
  for (const char* name :
       {"RDB_OPT_DEDUP_SUBSTRATES", "RDB_OPT_SHARE_EQUIVALENT_SELECTS", "RDB_OPT_COMMUTATIVE_ADD",
        "RDB_OPT_FACTOR_MATCHED_HASH_TIMEMOVES", "RDB_BENCH_PROBE", "RDB_OPT_SIMPLIFY_EXPRESSIONS"}) {
    const auto entry = others.extract(name);
    text += fmt::format("{}={}\n", name, entry && entry.mapped() ? "ON" : "OFF");
  }
  // Scripts for RetractorDB read this list, and know nothing of the switches of our column passes.
  for (const auto& [name, on] : others)
    if (!name.starts_with("RQL_OPT_")) text += fmt::format("{}={}\n", name, on ? "ON" : "OFF");
  return text;
}

class Program {
public:
  void run(int argc, const char* const* argv) {
    CommandLine line("xretractor",
                     "Runs an RQL plan, and serves it to xqry. With -c it only compiles, and takes other options.");
    add_options(line.top());
    if (asks_only_to_compile({argv + 1, argv + argc})) {
      show_.emplace(line.top());
    } else {
      runner_.emplace(line.top());
    }
    line.top().on_run([this] { execute(); });
    line.run(argc, argv);
  }

  int exit_code() const { return found_running_ ? running : 0; }

  int explain(const Error& error) const {
    const bool is_refusal = error.fault() == Fault::syntax || error.fault() == Fault::plan;
    if (is_refusal && !diagnostics_are_json())
      print_aside(fmt::format("Input file:{}\n{} result:{}\n", path(),
                              error.fault() == Fault::syntax ? "Parse" : "Check", present::printable(error.what())));
    // RetractorDB's two lines have no room for a place, advice or further errors.
    const Diagnostic first = worded(error.diagnostics().front(), option_names);
    if (!is_refusal || diagnostics_are_json() || first.place.line > 0 || !first.help.empty() ||
        error.diagnostics().size() > 1)
      for (const Diagnostic& each : error.diagnostics()) report(each);

    if (is_refusal) return plan_refused;
    if (dynamic_cast<const UnusableOptions*>(&error) != nullptr) return conflicting_options;
    if (const auto* const conflict = dynamic_cast<const ipc::Conflict*>(&error))
      return conflict->over() == ipc::Conflict::Over::name ? running : taken;
    return error.fault() == Fault::io ? input_output : error.fault() == Fault::run ? failure : bad_option;
  }

private:
  void add_options(Command program) {
    program.option("plan", positional_, "The plan, an RQL file; without one, wait for 'xqry --reset'")
        .value_name("FILE");
    program.option("-q,--queryfile", query_file_, "The plan, instead of the positional argument").value_name("FILE");
    program.flag("-c,--onlycompile", only_compile_, "Compile and print the listing; see 'xretractor -c -h'");
    program.flag("-b,--build-info", build_info_, "Print the optimisation switches in force");
    program.flag("-r,--quiet", quiet_, "Print no listing, and none of the compiler's warnings");
    program.flag("-v,--verbose", settings_.verbose, "When running, describe each stream");
    program.option("-g,--config", settings_.config, "Use only this TOML configuration file").value_name("FILE");
    changes_.add_to(program);
    compiler_.add_to(program);
  }

  std::string path() const { return query_file_.value_or(positional_.value_or("")); }

  SourceText read_plan() const {
    if (positional_ && query_file_)
      throw UnusableOptions("the plan is given twice: as an argument and with --queryfile");
    if (!positional_ && !query_file_) {
      if (show_) throw Error(Fault::run, "no plan is given", {}, {"write 'xretractor -c plan.rql'"});
      return {};
    }
    try {
      return SourceText::read(path(), limits::query_bytes);
    } catch (const Error& error) {
      throw Error(Fault::run, error.diagnostics());
    }
  }

  void execute() {
    if (build_info_) return print(build_info(compiler_.deploy().switches()));
    show_ ? show_->check_options() : runner_->check_options();
    // Compiling uses no setting, but a file that was named is checked all the same.
    if (show_ && settings_.config) read_configuration(settings_.config);
    if (runner_ && runner_->asks_about_instances()) {
      found_running_ = runner_->report_on_instances(read_configuration(settings_.config));
      return;
    }
    settings_.names_a_plan = positional_ || query_file_;
    SourceText query = read_plan();
    const pipeline::Deployment deployment = compiler_.deploy();
    const auto report_unless_quiet = [this](const Diagnostic& each) {
      if (!quiet_ || each.severity == Severity::error) report(each);
    };
    server::Job job{.overrides = changes_.overrides()};
    if (show_ || !server::is_empty_plan(query.text))
      job.plan = std::make_shared<plan::Plan>(
          pipeline::compile(deployment, std::move(query), report_unless_quiet, job.overrides));
    show_ ? show_->show(*job.plan, quiet_) : runner_->run(std::move(job), deployment, settings_);
  }

  std::optional<std::string> positional_;
  std::optional<std::string> query_file_;
  bool only_compile_ = false;
  bool build_info_ = false;
  bool quiet_ = false;
  bool found_running_ = false;
  XretractorSettings settings_;
  QueryOptions changes_;
  CompilerOptions compiler_;
  std::optional<XretractorShow> show_;
  std::optional<XretractorRun> runner_;
};

} // namespace
} // namespace rql::cli

int main(int argc, char** argv) {
  rql::cli::set_wording(rql::cli::option_names);
  rql::cli::Program program;
  const int code = rql::cli::exit_code_of([&] { program.run(argc, argv); },
                                          [&](const rql::Error& error) { return program.explain(error); });
  return code != 0 ? code : program.exit_code();
}
