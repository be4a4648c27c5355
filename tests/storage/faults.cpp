#include "faults.hpp"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/diagnostic.hpp"

namespace rql::test {
namespace {

struct Plan {
  bool armed = false;
  Mishap mishap = Mishap::kill;
  int calls_left = 0;
  bool struck = false;
} plan;

/// Counts a call. Gives true if it is to fail.
bool strikes(bool needs_room) {
  if (!plan.armed || plan.calls_left-- > 0) return false;
  if (plan.mishap == Mishap::kill) std::raise(SIGKILL);
  if (!needs_room) return false;
  errno = ENOSPC;
  return plan.struck = true;
}

Ending attempt(const std::function<void()>& work) {
  try {
    work();
    return plan.struck ? Ending::unreported : Ending::untouched;
  } catch (const Error& error) {
    return error.fault() == Fault::io && std::strstr(error.what(), "No space left") ? Ending::reported
                                                                                    : Ending::unreported;
  }
}

bool fails_to_close = false;
bool ignores_case = false;

std::string resolved(const std::filesystem::path& path) {
  std::error_code ignored;
  if (ignores_case)
    for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), ignored))
      if (::strcasecmp(entry.path().filename().c_str(), path.filename().c_str()) == 0) return entry.path();
  return path;
}

std::string watched;
std::string calls;

void note_call(char letter, const std::filesystem::path& path) {
  if (!watched.empty() && path.filename() == watched) calls += letter;
}

} // namespace

void ignoring_case(const std::function<void()>& work) {
  ignores_case = true;
  work();
  ignores_case = false;
}

void with_failing_close(const std::function<void()>& work) {
  fails_to_close = true;
  work();
  fails_to_close = false;
}

std::string calls_on(const std::string& name, const std::function<void()>& work) {
  watched = name;
  work();
  watched.clear();
  return std::exchange(calls, {});
}

Ending run_with(Mishap mishap, int call, const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child == 0) {
    plan = {true, mishap, call};
    ::_exit(static_cast<int>(attempt(work)));
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  if (WIFEXITED(status)) return static_cast<Ending>(WEXITSTATUS(status));
  return WTERMSIG(status) == SIGKILL ? Ending::killed : Ending::unreported;
}

extern "C" {

int __real_open(const char* path, int flags, ...);
int __real_close(int file);
ssize_t __real_pwrite(int file, const void* bytes, size_t size, off_t offset);
int __real_ftruncate(int file, off_t size);
int __real_rename(const char* from, const char* to);
int __real_unlink(const char* path);
int __real_mkdir(const char* path, mode_t mode);
int __real_rmdir(const char* path);
int __real_stat(const char* path, struct stat* status);
int __real_fdatasync(int file);

int __wrap_open(const char* path, int flags, mode_t mode) {
  return (flags & O_CREAT) != 0 && strikes(true) ? -1 : __real_open(resolved(path).c_str(), flags, mode);
}

int __wrap_close(int file) {
  if (!fails_to_close || (::fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY) return __real_close(file);
  __real_close(file);
  errno = ENOSPC;
  return -1;
}

int __wrap_stat(const char* path, struct stat* status) { return __real_stat(resolved(path).c_str(), status); }

int __wrap_fdatasync(int file) {
  if (!watched.empty()) note_call('f', std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file)));
  return __real_fdatasync(file);
}

ssize_t __wrap_pwrite(int file, const void* bytes, size_t size, off_t offset) {
  if (strikes(true)) return -1;
  // A short write makes the middle of this one the next place for a mishap.
  const bool halved = plan.armed && plan.calls_left == 0 && size > 1;
  if (plan.armed && !halved && size > 1) --plan.calls_left;
  return __real_pwrite(file, bytes, halved ? size / 2 : size, offset);
}

int __wrap_ftruncate(int file, off_t size) { return strikes(true) ? -1 : __real_ftruncate(file, size); }
int __wrap_rename(const char* from, const char* to) {
  note_call('r', to);
  return strikes(true) ? -1 : __real_rename(from, to);
}
int __wrap_unlink(const char* path) {
  note_call('d', path);
  return strikes(false) ? -1 : __real_unlink(path);
}
int __wrap_mkdir(const char* path, mode_t mode) { return strikes(true) ? -1 : __real_mkdir(path, mode); }
int __wrap_rmdir(const char* path) { return strikes(false) ? -1 : __real_rmdir(path); }

} // extern "C"

} // namespace rql::test
