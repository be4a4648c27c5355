#include "apps/rql/follow.hpp"

#include <array>
#include <cstring>
#include <memory>
#include <set>
#include <utility>

#include <linux/magic.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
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

/// Whether inotify hears of every change there. On a file system of the network it misses those of other machines.
bool is_local(const std::string& path) {
  constexpr std::array<std::uint32_t, 9> local{EXT4_SUPER_MAGIC,  XFS_SUPER_MAGIC,   BTRFS_SUPER_MAGIC,
                                               F2FS_SUPER_MAGIC,  TMPFS_MAGIC,       OVERLAYFS_SUPER_MAGIC,
                                               MSDOS_SUPER_MAGIC, EXFAT_SUPER_MAGIC, /* ZFS */ 0x2FC12FC1};
  struct statfs system{};
  return ::statfs(path.c_str(), &system) == 0 &&
         std::ranges::count(local, static_cast<std::uint32_t>(system.f_type)) > 0;
}

/// Waits for an artifact's files to change, and tells when it must be opened again. Listing thousands of segments takes
/// long, so it does that only after their directory has changed. Where the system cannot tell it of changes, it looks
/// after each pause.
class FileWatch {
public:
  FileWatch(const storage::Address& address, const storage::Artifact& artifact) {
    if (!artifact.has_data()) return;
    const std::vector<std::string> files = artifact.files();
    const auto directory_of = [](const std::string& file) {
      return storage::joined(storage::split_path(file).first, ".");
    };
    // The file that grows is one of the last two, and may be a link into another directory.
    std::set<std::string> paths(files.end() - std::min<std::ptrdiff_t>(2, std::ssize(files)), files.end());
    paths.insert({directory_of(address.stream), directory_of(files.back())});
    events_ = {::inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "inotify"};
    constexpr std::uint32_t changes = IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF;
    for (const std::string& path : paths)
      if (events_ && (!is_local(path) || ::inotify_add_watch(events_.handle(), path.c_str(), changes) < 0))
        events_ = {};
  }

  /// False if standard output has been closed. The first wait is only a pause, as a change may precede the watch.
  bool wait() {
    if (!pause_a_moment()) return false;
    if (!events_ || pauses_++ == 0) return true;
    std::array<pollfd, 2> requests{{{STDOUT_FILENO, 0, 0}, {events_.handle(), POLLIN, 0}}};
    ::poll(requests.data(), requests.size(), -1);
    return requests[0].revents == 0;
  }

  bool is_outdated(const storage::Artifact& artifact) {
    try {
      return may_have_other_names(artifact) && artifact.is_outdated();
    } catch (const Error&) {
      // Files that a run is just moving cannot be listed; opening them again waits for that, or tells what is wrong.
      return true;
    }
  }

private:
  bool may_have_other_names(const storage::Artifact& artifact) {
    if (events_) return take_events() || pauses_ == 1;
    if (const std::int64_t stamp = artifact.directory_stamp(); std::exchange(stamp_, stamp) != stamp) pauses_ = 0;
    // A second change may leave the stamp as it was, for up to two seconds on some file systems.
    const std::int64_t quiet = pauses_++;
    return quiet <= 1 || quiet == 2000 / pause_milliseconds + 1;
  }

  /// Gives whether any was more than a write.
  bool take_events() const {
    bool found = false;
    std::array<char, 64 << 10> bytes;
    const ssize_t size = ::read(events_.handle(), bytes.data(), bytes.size());
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
      std::memcpy(&event, &bytes[at], sizeof event);
      found |= event.mask != IN_MODIFY;
    }
    return found;
  }

  storage::File events_;
  std::int64_t stamp_ = 0;
  /// Since the watch began, or without events, since the stamp changed.
  std::int64_t pauses_ = 0;
};

} // namespace

void follow(const ArtifactOptions& options, const ShowRecords& show) {
  std::unique_ptr<storage::Artifact> artifact = open_when_there(options.address());
  storage::Positions wanted = options.open_range(*artifact);
  bool is_new = true;
  bool may_await_input = true;
  FileWatch watch(options.address(), *artifact);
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
  for (show_the_rest(); wanted.size() > 0 && watch.wait(); show_the_rest()) {
    // Looking for other files first means that none of the last records of these is missed.
    const bool is_outdated = watch.is_outdated(*artifact);
    const bool has_grown = artifact->grow();
    // A live run puts its clock time in the label only when its first records come, so that is read again then.
    const bool has_begun = has_grown && !is_outdated && std::exchange(may_await_input, false);
    if (has_grown && !has_begun) show_the_rest();
    if (!(is_outdated || has_begun) || wanted.size() == 0) continue;
    may_await_input = is_outdated;

    const auto earlier = std::exchange(artifact, open_when_there(options.address()));
    watch = {options.address(), *artifact};
    if (artifact->continues(*earlier)) continue;
    report({.severity = Severity::note,
            .message = fmt::format("another run has started '{}' afresh", artifact->stream())});
    wanted.begin = 0;
    is_new = true;
  }
}

} // namespace rql::cli
