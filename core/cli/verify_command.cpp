// rql verify: runs a query with and without each optional pass, and names the one that changes a value.
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "core/cli/commands.hpp"
#include "core/cli/compiler_options.hpp"
#include "core/cli/input_options.hpp"
#include "core/cli/process.hpp"
#include "core/cli/query_options.hpp"
#include "core/cli/run_summary.hpp"
#include "core/plan/compare.hpp"
#include "core/plan/streams.hpp"
#include "core/present/printable.hpp"
#include "core/run/comparison.hpp"
#include "core/run/sources.hpp"

namespace rql::cli {
namespace {

struct VerifyArguments {
  std::string query;
  CompilerOptions compiler;
  QueryOptions changes;
  InputOptions input;
};

class Verification {
public:
  explicit Verification(const VerifyArguments& arguments)
      : options_(arguments.input.to_run_options()), deployment_(arguments.compiler.deploy()),
        overrides_(arguments.changes.overrides()),
        plan_(pipeline::compile_file(deployment_, arguments.query, report, overrides_)) {
    if (const plan::NodeId live = run::first_live_source(plan_); live != plan::NodeId::none)
      throw Error(Fault::plan,
                  fmt::format("'{}' is a live source, and verifying reads its input many times",
                              abridged(plan::name(plan_, live))),
                  plan_.source().place(plan_.location(live)), {"record some of it in a file, and declare that"});
  }

  void run() {
    allow_open_files_for(plan_);
    const std::vector<std::string> parts = deployment_.optional_parts();
    for (const std::string& part : parts) compare_without({part}, part);
    // Two faulty passes can each hide the other's absence.
    if (parts.size() != 1 && faults_.empty()) compare_without(parts, "all optional passes together");
    if (!faults_.empty()) throw Error(Fault::run, std::move(faults_));
    print("no optional pass changes a value\n");
  }

private:
  plan::Plan compile_without(const std::vector<std::string>& parts, const std::string& name) const {
    try {
      return pipeline::compile(deployment_.without(parts), plan_.source(), [](const Diagnostic&) {}, overrides_);
    } catch (const Error& error) {
      std::vector<Diagnostic> diagnostics = error.diagnostics();
      diagnostics.back().help.push_back(fmt::format("this happens only without {}", name));
      throw Error(error.fault(), std::move(diagnostics));
    }
  }

  void compare_without(const std::vector<std::string>& parts, const std::string& name) {
    const Report report_once = std::exchange(reported_, true) ? Report([](const Diagnostic&) {}) : Report(report);
    const plan::Plan other = compile_without(parts, name);
    const auto [difference, records] = run::compare_runs(plan_, other, deployment_, options_, report_once);
    if (!difference) {
      const bool is_idle = plan::hash(plan_, plan_.root()) == plan::hash(other, other.root());
      const std::string_view caveat = is_idle ? " (the plan is the same without it)" : "";
      return print(present::printable(fmt::format("same     {}: {}{}", name, counted(records, "record"), caveat)) +
                   '\n');
    }

    const std::string subject =
        fmt::format("stream '{}', {}", abridged(difference->stream), abridged(difference->subject));
    const std::string with = abridged(difference->first);
    const std::string without = abridged(difference->second);
    print(present::printable(fmt::format("DIFFERS  {}: {}: {} with it, {} without", name, subject, with, without)) +
          '\n');
    Diagnostic& fault = faults_.emplace_back();
    if (const plan::NodeId stream = plan_.find(difference->stream); stream != plan::NodeId::none)
      fault.place = plan_.source().place(plan_.location(stream));
    fault.message = fmt::format("the result changes with {}, first at {}", name, subject);
    if (parts.size() == 1) fault.help.push_back(fmt::format("--disable {} turns it off", name));
  }

  run::Options options_;
  pipeline::Deployment deployment_;
  syntax::Overrides overrides_;
  plan::Plan plan_;
  bool reported_ = false;
  std::vector<Diagnostic> faults_;
};

} // namespace

void add_verify_command(Command program) {
  const auto arguments = std::make_shared<VerifyArguments>();
  const Command command = program.subcommand("verify", "Check on a query's data that no optional pass changes a value");
  command.option("query", arguments->query, "The query file").value_name("FILE").required();
  arguments->input.add_to(command);
  arguments->changes.add_to(command);
  arguments->compiler.add_to(command);
  command.on_run([arguments] { Verification(*arguments).run(); });
}

} // namespace rql::cli
