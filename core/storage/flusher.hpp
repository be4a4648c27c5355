// Gets what a live run writes onto the disk within a second. One thread waits for the disk on behalf of all the runs of
// the process, so that no tick does.
#pragma once

#include <functional>
#include <memory>
#include <string>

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
  struct Backlog;
  class Thread;

  std::shared_ptr<Backlog> backlog_;
  std::shared_ptr<Thread> thread_;
};

} // namespace rql::storage
