// Work that threads hand to one other thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include <sched.h>

namespace rql::server {

class TaskQueue {
public:
  /// The future has what the task throws. If the queue is closed before the task starts, that is a std::future_error.
  std::future<void> post(std::function<void()> work) {
    std::packaged_task<void()> task(std::move(work));
    std::future<void> done = task.get_future();
    const std::lock_guard lock(mutex_);
    if (!is_closed_) tasks_.push_back(std::move(task));
    changed_.notify_one();
    return done;
  }

  /// The same for a thread of the queue's own, which starts with the first task and never takes a core from a tick.
  std::future<void> post_in_background(std::function<void()> work) {
    if (const std::lock_guard lock(mutex_); !is_closed_ && !thread_.joinable())
      thread_ = std::thread([this] {
        const sched_param none{};
        ::sched_setscheduler(0, SCHED_BATCH, &none);
        while (run_next(true)) {
        }
      });
    return post(std::move(work));
  }

  /// Drops the tasks that have not started, and waits for the queue's own thread. Only one thread may call this.
  void close() {
    std::unique_lock lock(mutex_);
    is_closed_ = true;
    tasks_.clear();
    changed_.notify_one();
    lock.unlock();
    if (thread_.joinable()) thread_.join();
  }

  void run_pending() {
    while (run_next(false)) {
    }
  }

private:
  bool run_next(bool waits) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !waits || is_closed_ || !tasks_.empty(); });
    if (tasks_.empty()) return false;
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    return true;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> tasks_;
  bool is_closed_ = false;
  std::thread thread_;
};

} // namespace rql::server
