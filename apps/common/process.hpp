// What the programs do to their process, which the core leaves alone.
#pragma once

#include "core/plan/plan.hpp"

namespace rql::cli {

/// Tells the core where the program is installed, watches the plugins, and makes a write past `ulimit -f` fail like any
/// other.
void set_up_process();

/// Raises the limit on open files as far as it goes, as a server must.
void allow_many_open_files();

/// Raises the limit on open files if the plan has many sources, since each stays open.
void allow_open_files_for(const plan::Plan& plan);

} // namespace rql::cli
