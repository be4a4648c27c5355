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

/// Tells when an artifact must be opened again. Listing thousands of segments takes long, so it does that only after
/// their directory has changed.
class FileWatch {
public:
  bool is_outdated(const storage::Artifact& artifact) {
    if (const std::int64_t stamp = artifact.directory_stamp(); std::exchange(stamp_, stamp) != stamp) quiet_pauses_ = 0;
    // A second change may leave the stamp as it was, for up to two seconds on some file systems.
    const std::int64_t quiet = quiet_pauses_++;
    if (quiet != 0 && quiet != 1 && quiet != 2000 / pause_milliseconds + 1) return false;
    try {
      return artifact.is_outdated();
    } catch (const Error&) {
      // Files that a run is just moving cannot be listed; opening them again waits for that, or tells what is wrong.
      return true;
    }
  }

private:
  std::int64_t stamp_ = 0;
  std::int64_t quiet_pauses_ = 0;
};

} // namespace

void follow(const ArtifactOptions& options, const ShowRecords& show) {
  std::unique_ptr<storage::Artifact> artifact = open_when_there(options.address());
  storage::Positions wanted = options.open_range(*artifact);
  bool is_new = true;
  bool may_await_input = true;
  FileWatch watch;
  const auto show_the_rest = [&] {
    if (!artifact->has_data()) return;
    const storage::Positions stored = artifact->positions();
    if (!is_new && stored.begin > wanted.begin)
      report({.severity = Severity::warning,
              .message = fmt::format("RETENTION deleted {} records of '{}' before they could be shown",
                                     stored.begin - wanted.begin, artifact->stream())});
    const storage::Positions range{wanted.begin, std::min(stored.end, wanted.end)};
    if (is_new || range.size() > 0) show(*artifact, range, std::exchange(is_new, false));
    wanted.begin = std::max(wanted.begin, stored.end);
  };
  for (show_the_rest(); wanted.size() > 0 && pause_a_moment(); show_the_rest()) {
    // Looking for other files first means that none of the last records of these is missed.
    const bool is_outdated = watch.is_outdated(*artifact);
    const bool has_grown = artifact->grow();
    // A live run puts its clock time in the label only when its first records come, so that is read again then.
    const bool has_begun = has_grown && !is_outdated && std::exchange(may_await_input, false);
    if (has_grown && !has_begun) show_the_rest();
    if (!(is_outdated || has_begun) || wanted.size() == 0) continue;
    may_await_input = is_outdated;

    const auto earlier = std::exchange(artifact, open_when_there(options.address()));
    if (artifact->continues(*earlier)) continue;
    report({.severity = Severity::note,
            .message = fmt::format("another run has started '{}' afresh", artifact->stream())});
    wanted.begin = 0;
    is_new = true;
  }
}

} // namespace rql::cli
