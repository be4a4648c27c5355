// The plan as tab-separated tables, for spreadsheets and scripts.
#pragma once

#include <string>

#include "core/plan/plan.hpp"

namespace rql::xretractor {

/// Four tables, of streams, programs, fields and rules. Each has a header row, and an empty line parts them.
std::string tables(const plan::Plan& plan);

} // namespace rql::xretractor
