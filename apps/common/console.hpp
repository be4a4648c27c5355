// Results go to standard output, and messages to standard error.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "apps/common/command_line.hpp"
#include "core/base/remedy.hpp"

namespace rql::cli {

/// Adds --diagnostics, which chooses the form of everything that report() shows.
void add_diagnostics_option(Command command);

bool diagnostics_are_json();

/// Whether standard error is a terminal, and NO_COLOR and TERM allow colour on it.
bool colour_is_wanted();

/// Says how this program spells the remedies in all that report() shows. The table must last as long as the process.
void set_wording(Wording wording);

/// Shows a message on standard error. It serves as a Report.
void report(const Diagnostic& diagnostic);

/// Writes to standard output and flushes it. Throws Error(Fault::io) if that fails.
void print(std::string_view text);

/// Writes plain text to standard error.
void print_aside(std::string_view text);

/// How often print() and print_aside() have been called, and so report().
std::int64_t texts_shown();

/// Makes the first so many of those calls show nothing.
void leave_out_texts(std::int64_t count);

/// Sets up the process, runs a program's body and gives 0. Whatever that throws goes, as an Error, to `on_error`, which
/// gives the exit code.
int exit_code_of(const std::function<void()>& body, const std::function<int(const Error&)>& on_error);

} // namespace rql::cli
