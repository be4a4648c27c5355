// Diagnostics as people and editors read them.
#pragma once

#include <string>

#include "core/base/diagnostic.hpp"

namespace rql::present {

/// The place and the message, then the line with the place underlined, then the help. Ends with a line feed.
std::string render(const Diagnostic& diagnostic, bool colour);

/// One JSON object on one line, with its line feed. docs/reference/command-line.md describes it.
std::string render_json(const Diagnostic& diagnostic);

} // namespace rql::present
