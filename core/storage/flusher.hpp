// Gets what a live run writes onto the disk within a second. It waits for the disk on a thread of its own, so that no
// tick does.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>

namespace rql::storage {

class Flusher {
public:
  /// `inspect` is called after each round, and may throw.
  explicit Flusher(std::function<void()> inspect);
  /// Flushes what is left, so a run that fails keeps its records too.
  ~Flusher();

  /// Notes that a file or a directory has changed. Throws if an earlier round has failed.
  void note(const std::string& path);
  /// Returns once everything is on the disk. Throws if that, or any round, has failed.
  void finish();

private:
  void work();
  void stop();

  std::function<void()> inspect_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::set<std::string> changed_;
  std::exception_ptr failure_;
  bool stopping_ = false;
  /// Last, because it uses the rest.
  std::thread thread_;
};

} // namespace rql::storage
