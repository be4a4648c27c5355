// Names the plugin that crashes the process, ends it, or keeps it from heeding Ctrl-C.
#pragma once

#include <string>

namespace rql::cli {

/// Installs the handlers, for good. A program calls it first of all.
void watch_plugins();

/// For a signal handler that has asked a run to stop. If some call of a plugin then fails to return, the plugin is
/// named and the process ends by that signal.
void insist_on_stopping(int signal);

/// Adds a line of help to such a message, as in "it was given this plan: ...". No plugin may be running meanwhile.
void set_crash_circumstances(std::string text);

} // namespace rql::cli
