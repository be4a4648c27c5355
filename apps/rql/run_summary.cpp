#include "apps/rql/run_summary.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "core/present/printable.hpp"
#include "core/run/time_shares.hpp"

namespace rql::cli {

std::string counted(std::int64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

void show_summary(const run::Summary& summary, const run::Options& options, std::string_view prefix) {
  std::string text;
  const auto say = [&](std::string line) {
    line.insert(0, prefix);
    if (diagnostics_are_json()) return report({.severity = Severity::note, .message = std::move(line)});
    text += present::printable(line) + '\n';
  };
  for (const run::Summary::Stored& stored : summary.stored)
    say(fmt::format("{}: {}, {}, stored in {}{}", stored.stream, counted(stored.records, "record"),
                    counted(stored.nulls, "NULL"), stored.location,
                    stored.earlier_records > 0 ? " after " + counted(stored.earlier_records, "earlier record") : ""));
  for (const auto& [stream, records, path] : summary.exported)
    say(fmt::format("{}: {}, exported to {}", stream, counted(records, "record"), path));
  const bool has_results = !summary.stored.empty() || !summary.exported.empty();
  const auto empty =
      std::ranges::find_if(summary.stored, [](const auto& stored) { return stored.records == 0 && !stored.is_sparse; });
  if (empty != summary.stored.end() && !summary.cut_short && !options.part)
    say(fmt::format("{}: the run ended before its first record; a window or a shift must fill first{}", empty->stream,
                    options.duration ? ", and EVERY ALL needs the end of the input, which --duration may cut off"
                                     : ""));
  for (const auto& [stream, count] : summary.left_over)
    say(fmt::format("{}: {} left over after the last whole block; PARTIAL would include {}", stream,
                    counted(count, "record"), count == 1 ? "it" : "them"));
  for (const auto& [rule, count] : summary.firings) say(fmt::format("rule {}: fired {}", rule, counted(count, "time")));
  for (const auto& [source, count] : summary.bad_values)
    say(fmt::format("{}: {} in the source", source, counted(count, "bad value")));
  for (const auto& [source, length] : summary.wrapped)
    say(fmt::format("{}: the source ended after {}, and started again; ONESHOT would give NULLs instead", source,
                    counted(length, "record")));
  if (summary.unprinted > 0)
    say(fmt::format("standard output was not read in time, so printing dropped {}",
                    counted(summary.unprinted, "record")));
  for (const std::string& stream : summary.overflowed) say(fmt::format("{}: arithmetic overflowed to NULL", stream));
  if (summary.cut_short && has_results && (options.duration || !(options.paced || summary.is_recording)))
    say("the run was ended early, so these results stop short");
  if (summary.cut_short && !has_results && !options.paced)
    say("the run was ended early, so it stored nothing");
  else if (options.storing && summary.stored.empty() && summary.firings.empty() && options.sinks.empty() &&
           !summary.cut_short)
    say("nothing was stored, because the plan has no SELECT on disk; --print STREAM shows any stream");
  print_aside(text);
}

void show_profile(const Profiler& profiler, const SourceText& query) {
  const run::TimeShares shares(profiler, query);
  if (!diagnostics_are_json()) return print_aside(shares.text());
  for (const run::TimeShares::Entry& each : shares.entries())
    report({Severity::note,
            {query.name, each.subject.line},
            fmt::format("{:.1f}% of the time, {:.2f} ms: {} {}", 100 * each.share, 1e3 * each.seconds, each.activity,
                        each.subject.text)});
}

} // namespace rql::cli
