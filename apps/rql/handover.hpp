// The native program runs no Python. When a command meets a plugin in Python, the loading fails, the command unwinds in
// silence, and Python takes the process over and runs the whole command again, through librql_command.
//
// The second attempt leaves out what the first had shown, and finds a text that came down a pipe where it was. It
// cannot undo a run, so a command loads all that a run will need, and then says that there is no way back.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/base/source_text.hpp"
#include "core/pipeline/deployment.hpp"
#include "core/run/exporting.hpp"

namespace rql::cli {

/// For the native program alone. The arguments must last.
void prepare_handover(std::span<const char* const> arguments);

/// Does not return if a plugin has asked for Python. Throws Error(Fault::configuration) if Python cannot be started.
void hand_over_if_wanted();

/// Notes what was read from a path, or from "-", in case that cannot be read twice.
void keep_for_handover(const std::string& path, const SourceText& source);

/// Loads the readers and writers in Python that the plan's sources and these files need. No handover can follow.
void settle_handover(const pipeline::Deployment& deployment, const plan::Plan& plan,
                     const std::vector<std::string>& read, const std::vector<run::ExportOrder>& exported);

} // namespace rql::cli
