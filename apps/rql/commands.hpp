// The commands of `rql`. Each is in its own NAME_command.cpp, and adds itself to the program as a subcommand.
#pragma once

#include "apps/common/command_line.hpp"

namespace rql::cli {

void add_compile_command(Command program);

void add_run_command(Command program);

void add_explain_command(Command program);

void add_verify_command(Command program);

void add_test_command(Command program);

void add_declare_command(Command program);

void add_plugins_command(Command program);

void add_new_command(Command program);

void add_cat_command(Command program);

void add_plot_command(Command program);

} // namespace rql::cli
