// The whole of the program `rql`, for a native process or one of Python's.
#pragma once

namespace rql::cli {

enum class Process { native, python };

/// Runs a command line, and gives the exit code.
int run_program(int argc, const char* const* argv, Process process);

} // namespace rql::cli
