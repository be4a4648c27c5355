#include "apps/rql/program.hpp"

#include "apps/common/console.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/handover.hpp"

namespace rql::cli {
namespace {

constexpr OptionName option_names[] = {
    {Request::overwrite, "--overwrite"},
    {Request::append, "--append"},
    {Request::storage_directory, "--storage"},
    {Request::data_file, "--data '{}'"},
    {Request::source_file, "--source {}=PATH"},
    {Request::export_file, "--export {}"},
    {Request::bad_values_as_null, "--on-bad-value null"},
    {Request::allow_system, "--allow-system"},
    {Request::realtime, "--realtime"},
    {Request::duration, "--duration"},
    {Request::plugin, "--plugin"},
    {Request::save_plan, "'rql compile QUERY --stop-after PASS'"},
};

void run_command_line(int argc, const char* const* argv) {
  set_wording(option_names);
  CommandLine line("rql", "Compiles and runs RQL, a query language for regular time series.");
  const Command program = line.top();
  program.require_subcommand();

  add_compile_command(program);
  add_run_command(program);
  add_explain_command(program);
  add_verify_command(program);
  add_test_command(program);
  add_declare_command(program);
  add_cat_command(program);
  add_plot_command(program);
  add_plugins_command(program);
  add_new_command(program);

  line.run(argc, argv);
}

int show_failure(const Error& error) {
  for (const Diagnostic& each : error.diagnostics()) report(each);
  return error.fault() == Fault::usage ? 2 : 1;
}

} // namespace

int run_program(int argc, const char* const* argv, Process process) {
  const auto body = [&] {
    if (process == Process::native) prepare_handover({argv, argv + argc});
    run_command_line(argc, argv);
  };
  const int code = exit_code_of(body, show_failure);
  try {
    hand_over_if_wanted();
  } catch (const Error& error) {
    return show_failure(error);
  }
  return code;
}

} // namespace rql::cli
