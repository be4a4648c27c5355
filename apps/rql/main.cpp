// The program `rql`.
#include "apps/common/console.hpp"
#include "apps/rql/commands.hpp"

namespace rql::cli {
namespace {

void run(int argc, const char* const* argv) {
  CommandLine line("rql", "Compiles and runs RQL, a query language for regular time series.");
  const Command program = line.top();
  program.require_subcommand();

  add_compile_command(program);
  add_run_command(program);
  add_verify_command(program);
  add_test_command(program);
  add_declare_command(program);
  add_cat_command(program);
  add_plot_command(program);
  add_plugins_command(program);
  add_new_command(program);

  line.run(argc, argv);
}

int explain(const Error& error) {
  for (const Diagnostic& each : error.diagnostics()) report(each);
  return error.fault() == Fault::usage ? 2 : 1;
}

} // namespace
} // namespace rql::cli

int main(int argc, char** argv) {
  return rql::cli::exit_code_of([&] { rql::cli::run(argc, argv); }, rql::cli::explain);
}
