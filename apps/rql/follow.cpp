#include "apps/rql/follow.hpp"

#include <memory>
#include <utility>

#include <poll.h>
#include <unistd.h>

#include <fmt/core.h>

#include "apps/common/console.hpp"

namespace rql::cli {
namespace {

constexpr int pause_milliseconds = 50;
/// A run that was started together with this command may not have made its files yet.
constexpr int pauses_for_a_first_run = 40;

/// False if standard output has been closed.
bool pause_a_moment() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return ::poll(&output, 1, pause_milliseconds) <= 0;
}

std::unique_ptr<storage::Artifact> open_when_there(const storage::Address& address) {
  for (int pauses = 0;; ++pauses) {
    try {
      return std::make_unique<storage::Artifact>(address, report);
    } catch (const Error& error) {
      if (error.fault() != Fault::io || pauses == pauses_for_a_first_run || !pause_a_moment()) throw;
    }
  }
}

/// Files that a run is just moving cannot be listed; opening them again waits for that, or tells what is wrong.
bool needs_opening_again(const storage::Artifact& artifact) {
  try {
    return artifact.is_outdated();
  } catch (const Error&) {
    return true;
  }
}

} // namespace

void follow(const ArtifactOptions& options, const ShowRecords& show) {
  std::unique_ptr<storage::Artifact> artifact = open_when_there(options.address());
  storage::Positions wanted = options.open_range(*artifact);
  bool is_new = true;
  const auto show_the_rest = [&] {
    if (!artifact->has_data()) return;
    const storage::Positions stored = artifact->positions();
    if (!is_new && stored.begin > wanted.begin)
      report({.severity = Severity::warning,
              .message = fmt::format("RETENTION deleted {} records of '{}' before they could be shown",
                                     stored.begin - wanted.begin, artifact->stream())});
    show(*artifact, {wanted.begin, std::min(stored.end, wanted.end)}, std::exchange(is_new, false));
    wanted.begin = std::max(wanted.begin, stored.end);
  };
  for (show_the_rest(); wanted.size() > 0 && pause_a_moment(); show_the_rest()) {
    // Looking for other files first means that none of the last records of these is missed.
    const bool is_outdated = needs_opening_again(*artifact);
    if (artifact->grow()) show_the_rest();
    if (!is_outdated || wanted.size() == 0) continue;

    const auto earlier = std::exchange(artifact, open_when_there(options.address()));
    if (artifact->continues(*earlier)) continue;
    report({.severity = Severity::note,
            .message = fmt::format("another run has started '{}' afresh", artifact->stream())});
    wanted.begin = 0;
    is_new = true;
  }
}

} // namespace rql::cli
