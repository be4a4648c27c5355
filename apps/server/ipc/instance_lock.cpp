#include "apps/server/ipc/instance_lock.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::ipc {
namespace {

using storage::File;

constexpr std::string_view lock_stem = "xretractor_service";
constexpr std::string_view lock_suffix = ".lock";
constexpr int lock_attempts = 1000;

/// A shared lock is refused only by an exclusive one, so those who just look never take each other for an instance.
bool is_held(const File& file) { return file && ::flock(file.handle(), LOCK_SH | LOCK_NB) != 0; }

} // namespace

bool is_instance_name(std::string_view name) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  return !name.empty() && name.size() <= 32 && is_letter(name[0]) && std::ranges::all_of(name, [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-';
  });
}

void check_instance_name(std::string_view name) {
  if (!is_instance_name(name))
    throw Error(Fault::usage, fmt::format("invalid instance name '{}'", abridged(name)), {},
                {"a name is a lower-case letter and up to 31 more, or digits, '_' or '-'"});
}

std::string service_name(const std::string& instance) {
  return fmt::format("{}{}{}", lock_stem, instance.empty() ? "" : ".", instance);
}

std::string lock_path(const std::string& directory, const std::string& instance) {
  return storage::joined(directory.empty() ? storage::temporary_directory() : directory,
                         service_name(instance).append(lock_suffix));
}

std::vector<std::string> lock_paths(const std::string& directory) {
  std::vector<std::string> paths;
  for (const std::string& name : storage::names_in(directory.empty() ? storage::temporary_directory() : directory)) {
    if (!name.starts_with(lock_stem) || !name.ends_with(lock_suffix)) continue;
    const std::string middle = name.substr(lock_stem.size(), name.size() - lock_stem.size() - lock_suffix.size());
    if (middle.empty() || (middle[0] == '.' && is_instance_name(middle.substr(1))))
      paths.push_back(lock_path(directory, middle.substr(middle.empty() ? 0 : 1)));
  }
  return paths;
}

bool is_held(const std::string& path) { return is_held(File::attempt(path, O_RDONLY | O_NOFOLLOW)); }

std::optional<std::int64_t> pid_in(const std::string& path) {
  constexpr std::string_view label = "PID: ";
  const File file = File::attempt(path, O_RDONLY | O_NOFOLLOW);
  std::string start(32, '\0');
  if (file && file.status().regular) file.read_at(0, start.data(), start.size());
  std::int64_t pid = 0;
  if (start.starts_with(label)) std::from_chars(start.data() + label.size(), start.data() + start.size(), pid);
  return pid > 0 ? std::optional(pid) : std::nullopt;
}

std::optional<InstanceLock> InstanceLock::take(const std::string& path) {
  for (int attempt = 0; attempt < lock_attempts; ++attempt) {
    File file = File::attempt(path, O_RDWR | O_CREAT | O_NOFOLLOW);
    if (const int reason = errno; !file) {
      // Another user's file cannot be written, but its lock can be seen.
      if (is_held(path)) return std::nullopt;
      errno = reason;
      throw io_error("create", path);
    }
    if (::flock(file.handle(), LOCK_EX | LOCK_NB) != 0) {
      if (is_held(file)) return std::nullopt;
      // Someone is only looking.
      file.close();
      ::usleep(1000);
    } else if (file.status().linked) {
      file.resize(0);
      return InstanceLock(std::move(file));
    }
  }
  return std::nullopt;
}

// The name goes while the lock is still held. Whoever opened the file before that finds it unlinked, and starts again.
InstanceLock::~InstanceLock() {
  if (file_) ::unlink(file_.name().c_str());
}

void InstanceLock::announce(const std::string& plan_path) const {
  const std::string text =
      fmt::format("PID: {}\nPPID: {}\nMODE: process\nQUERYFILE: {}\n", ::getpid(), ::getppid(), plan_path);
  file_.write_at(0, text);
  file_.resize(std::ssize(text));
}

std::int64_t remove_unheld_locks(const std::string& directory) {
  return std::ranges::count_if(lock_paths(directory), [](const std::string& path) {
    const File file = File::attempt(path, O_RDONLY | O_NOFOLLOW);
    return file && ::flock(file.handle(), LOCK_EX | LOCK_NB) == 0 && file.status().linked && file.status().regular &&
           ::unlink(path.c_str()) == 0;
  });
}

} // namespace rql::ipc
