// The closing summary of `rql run`.
#pragma once

#include "core/run/options.hpp"
#include "core/run/summary.hpp"

namespace rql::cli {

/// Shows it on standard error: as plain lines, or as notes if diagnostics are in JSON.
void show_summary(const run::Summary& summary, const run::Options& options, std::string_view prefix = {});

/// As in "1 record" or "12,000 records".
std::string counted(std::int64_t count, std::string_view noun);

/// Shows, on standard error, where the time went.
void show_profile(const Profiler& profiler, const SourceText& query);

} // namespace rql::cli
