#include "core/storage/flusher.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include <pthread.h>

#include "core/storage/file.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {

/// What one run has written since its last round.
struct Flusher::Backlog {
  /// Does nothing after the last round, or after a failure.
  void flush(bool is_last) noexcept {
    const std::lock_guard round(round_mutex);
    if (!inspect) return;
    try {
      std::unique_lock lock(mutex);
      const std::set<std::string> paths = std::exchange(changed, {});
      lock.unlock();
      // The indexes go first, as when they are written.
      for (const bool indexes : {true, false})
        for (const std::string& path : paths)
          if (path.ends_with(index_suffix) == indexes) flush_to_disk(path);
      inspect();
    } catch (...) {
      const std::lock_guard lock(mutex);
      failure = std::current_exception();
    }
    if (is_last || failure) inspect = nullptr;
  }

  /// Held during a round. It guards `inspect`.
  std::mutex round_mutex;
  std::function<void()> inspect;
  /// Guards the rest, and is never held while waiting for the disk.
  std::mutex mutex;
  std::set<std::string> changed;
  std::exception_ptr failure;
};

/// It lasts for as long as some Flusher does.
class Flusher::Thread {
public:
  static std::shared_ptr<Thread> shared() {
    static std::mutex mutex;
    static std::weak_ptr<Thread> current;
    // A forked process has no such thread, and must not inherit the mutex locked.
    [[maybe_unused]] static const int registered = ::pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                                                                    [] {
                                                                      current.reset();
                                                                      mutex.unlock();
                                                                    });
    const std::lock_guard lock(mutex);
    std::shared_ptr<Thread> thread = current.lock();
    if (!thread) current = thread = std::make_shared<Thread>();
    return thread;
  }

  ~Thread() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

  void add(const std::shared_ptr<Backlog>& backlog) {
    const std::lock_guard lock(mutex_);
    backlogs_.emplace_back(backlog);
  }

private:
  void work() {
    // The rest of the second is for the disk.
    constexpr std::chrono::milliseconds period{500};
    std::unique_lock lock(mutex_);
    for (auto start = std::chrono::steady_clock::now();
         !wake_.wait_until(lock, start + period, [&] { return stopping_; });) {
      start = std::chrono::steady_clock::now();
      std::erase_if(backlogs_, [](const auto& each) { return each.expired(); });
      const std::vector<std::weak_ptr<Backlog>> due = backlogs_;
      lock.unlock();
      for (const std::weak_ptr<Backlog>& each : due)
        if (const std::shared_ptr<Backlog> backlog = each.lock()) backlog->flush(false);
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::weak_ptr<Backlog>> backlogs_;
  bool stopping_ = false;
  /// Last, because it uses the rest.
  std::thread thread_{[this] { work(); }};
};

Flusher::Flusher(std::function<void()> inspect) : backlog_(std::make_shared<Backlog>()), thread_(Thread::shared()) {
  backlog_->inspect = std::move(inspect);
  thread_->add(backlog_);
}

Flusher::~Flusher() { backlog_->flush(true); }

void Flusher::note(const std::string& path) {
  const std::lock_guard lock(backlog_->mutex);
  if (backlog_->failure) std::rethrow_exception(backlog_->failure);
  backlog_->changed.insert(path);
}

void Flusher::finish() {
  backlog_->flush(true);
  if (backlog_->failure) std::rethrow_exception(backlog_->failure);
}

} // namespace rql::storage
