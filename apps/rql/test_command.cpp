// `rql test`: runs files of cases.
#include <memory>

#include <fmt/core.h>

#include "apps/common/compiler_options.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/query_file.hpp"
#include "apps/rql/run_summary.hpp"
#include "apps/verify/cases.hpp"
#include "core/base/limits.hpp"
#include "core/present/printable.hpp"

namespace rql::cli {
namespace {

struct TestArguments {
  std::vector<std::string> files;
  std::optional<std::string> common;
  CompilerOptions compiler;
};

void run_cases(const TestArguments& arguments) {
  const pipeline::Deployment deployment = arguments.compiler.deploy();
  const std::string common = arguments.common ? SourceText::read(*arguments.common, limits::query_bytes).text : "";
  std::int64_t total = 0;
  std::int64_t failed = 0;
  for (const std::string& path : arguments.files)
    for (const check::Case& each : check::read_cases(read_query(path))) {
      const std::vector<Diagnostic> failures = check::run_case(each, deployment, common);
      print(present::printable(fmt::format("{}  {}: {}", failures.empty() ? "ok    " : "FAILED", path, each.title)) +
            '\n');
      for (const Diagnostic& failure : failures) report(failure);
      ++total;
      failed += failures.empty() ? 0 : 1;
    }
  if (failed > 0) throw Error(Fault::run, fmt::format("{} of {} failed", failed, counted(total, "case")));
  print(counted(total, "case") + " passed\n");
}

} // namespace

void add_test_command(Command program) {
  const auto arguments = std::make_shared<TestArguments>();
  const Command command =
      program.subcommand("test", "Run cases: queries beside their expected listings, messages or records");
  command.list("cases", arguments->files, "The files of cases; PASS.cases looks at the plan just after PASS")
      .value_name("FILE")
      .required();
  command.option("--common", arguments->common, "Add the statements in this file to every case").value_name("FILE");
  arguments->compiler.add_to(command);
  command.on_run([arguments] { run_cases(*arguments); });
}

} // namespace rql::cli
