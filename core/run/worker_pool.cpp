#include "core/run/worker_pool.hpp"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include <pthread.h>

#include "core/base/cores.hpp"
#include "core/base/limits.hpp"

namespace rql::run {

struct Division {
  std::int64_t threads = 1;
  /// Whether shares must be finished in order. Each is then one evaluation, whose results wait for their turn.
  bool ordered = true;
  /// The length of a share, in share units.
  std::int64_t units = 1;
  /// If above 0, shares shrink towards the end of the input, so that the threads finish together. This is the least
  /// portion of the usual length that is worth a jump.
  double least_portion = 0;
};

namespace {

/// A thread that jumps to a new share must first work through some history, so a share is many times that.
Division divide(const Computation& computation, const Sinks& sinks, const Options& options) {
  const std::int64_t affordable =
      limits::run_bytes / 2 / std::max<std::int64_t>(1, computation.program.evaluator_bytes());
  const std::int64_t threads = std::min(threads_for(options.threads), affordable);
  if (threads <= 1 || options.paced || computation.sources.has_live() || sinks.runs_commands()) return {};

  // Threads then work together on the batches of one share at a time. The slowest column sets the pace, so more would
  // only wait. Gathered rows would travel between the caches of the cores, which costs more than the threads gain.
  if (computation.scheduler.is_in_order())
    return computation.program.gathers_events() ? Division{} : Division{std::min<std::int64_t>(threads, 4), true, 2};

  const double warm_up =
      options.share_unit > 0 ? 0 : computation.program.warm_up() / computation.share_unit.to_double();
  const auto units = [](double wanted) { return static_cast<std::int64_t>(std::clamp(std::ceil(wanted), 1.0, 1e6)); };
  const bool is_sequential = computation.sources.has_sequential();
  const bool ordered = sinks.needs_order() || is_sequential;
  if (ordered && warm_up > 1) return {};
  Division division{threads, ordered, ordered ? units(8 * warm_up) : units(std::max(4.0, 16 * warm_up))};
  if (options.share_unit == 0 && !is_sequential)
    division.least_portion = std::min(1.0, std::max(0.125, 4 * warm_up) / static_cast<double>(division.units));
  return division;
}

/// Linux often queues a new thread behind the one that made it, and takes many milliseconds to notice an idle core. So
/// the thread is barred from this core for a moment, which moves it.
void move_to_another_core(std::jthread& thread) {
  cpu_set_t all;
  const int here = ::sched_getcpu();
  if (here < 0 || ::sched_getaffinity(0, sizeof all, &all) != 0) return;
  cpu_set_t others = all;
  CPU_CLR(here, &others);
  if (::pthread_setaffinity_np(thread.native_handle(), sizeof others, &others) == 0)
    ::pthread_setaffinity_np(thread.native_handle(), sizeof all, &all);
}

} // namespace

/// One call of work(). Shares are numbered in the order in which threads claim them, which is time order.
class WorkerPool::Round {
public:
  explicit Round(WorkerPool& pool)
      : pool_(pool), computation_(pool.computation_), sinks_(pool.sinks_), options_(pool.options_),
        division_(divide(computation_, sinks_, options_)) {}

  void run() {
    {
      std::vector<std::jthread> helpers;
      work(pool_.worker(0), [&] {
        while (!computation_.scheduler.is_finished() && std::ssize(helpers) + 1 < division_.threads)
          if (!recruit(helpers)) break;
      });
    }
    pool_.has_failed_ |= failure_ != nullptr;
    if (failure_) std::rethrow_exception(failure_);
  }

private:
  bool recruit(std::vector<std::jthread>& helpers) {
    try {
      helpers.emplace_back([this, &worker = pool_.worker(helpers.size() + 1)] { work(worker, {}); });
      move_to_another_core(helpers.back());
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }

  /// Helpers are recruited only once the first share is known not to be the last, so a short run has none. Sinks that
  /// need order see that share first: a printer sizes its columns by it.
  void work(Worker& worker, std::function<void()> once_under_way) {
    const auto announce = [&] {
      const std::lock_guard lock(scheduling_);
      std::exchange(once_under_way, nullptr)();
    };
    std::int64_t number = 0;
    try {
      Sinks::Drafts drafts;
      while (const std::optional<Share> share = claim(number)) {
        if (once_under_way && !division_.ordered) announce();
        compute(number, *share, worker, drafts);
        finish(number);
        if (once_under_way) announce();
      }
    } catch (...) {
      fail(number);
    }
  }

  std::optional<Share> claim(std::int64_t& number) {
    const std::lock_guard scheduling(scheduling_);
    Scheduler& scheduler = computation_.scheduler;
    number = claimed_++;
    if (number > failed_at_ || exhausted_) return std::nullopt;
    const Fraction done = enter(number, scheduler.now());
    exhausted_ = true;
    scheduler.release(done);
    show_progress(done);
    std::optional<Share> share = scheduler.next(next_length());
    exhausted_ = !share;
    return share;
  }

  Fraction next_length() const {
    Fraction length = division_.units * computation_.share_unit;
    const double left = computation_.extent.likely_stop() - computation_.scheduler.now().to_double();
    if (division_.least_portion == 0 || left <= 0) return length;
    const double wanted =
        std::max(division_.least_portion * length.to_double(), left / static_cast<double>(2 * division_.threads));
    // Halving keeps the terms of the fraction small.
    while (length.to_double() / 2 >= wanted) length = length / 2;
    return length;
  }

  /// Gives the time up to which everything is done.
  Fraction enter(std::int64_t number, const Fraction& from) {
    const std::lock_guard lock(mutex_);
    unfinished_.emplace(number, from);
    return unfinished_.begin()->second;
  }

  void compute(std::int64_t number, const Share& share, Worker& worker, Sinks::Drafts& drafts) {
    if (division_.ordered) {
      if (computation_.scheduler.is_in_order())
        worker.help_until([&] { return evaluated_ == number || failed_at_ < number; });
      if (failed_at_ < number) return;
      const Results results = worker.evaluate(share);
      ++evaluated_;
      sinks_.prepare(results, drafts);
      if (await_earlier(number)) sinks_.take(results, drafts);
      return;
    }
    for (Share unit = share; unit.from < share.to && number < failed_at_; unit.from = unit.to) {
      // Such a run stores nothing if it is stopped, so it may leave gaps.
      if (pool_.control_.is_stopped()) {
        pool_.left_gaps_ = true;
        return;
      }
      unit.to = std::min(share.to,
                         computation_.scheduler.after(std::max(unit.from, share.quiet_until), computation_.share_unit));
      sinks_.prepare(worker.evaluate(unit), drafts);
    }
  }

  /// Waits until every earlier share is finished. Gives false if one fails.
  bool await_earlier(std::int64_t number) {
    std::unique_lock lock(mutex_);
    turn_.wait(lock, [&] { return unfinished_.begin()->first == number || failed_at_ < number; });
    return number < failed_at_;
  }

  void finish(std::int64_t number) {
    const std::lock_guard lock(mutex_);
    unfinished_.erase(number);
    turn_.notify_all();
  }

  void fail(std::int64_t number) {
    const std::lock_guard lock(mutex_);
    if (number > failed_at_) return;
    failed_at_ = number;
    failure_ = std::current_exception();
    turn_.notify_all();
  }

  void show_progress(const Fraction& done) const {
    if (!options_.on_progress) return;
    const double start = pool_.start_->to_double();
    const double length = computation_.extent.likely_stop() - start;
    std::optional<double> portion;
    if (length > 0) portion = (done.to_double() - start) / length;
    options_.on_progress(done.to_double(), portion);
  }

  WorkerPool& pool_;
  Computation& computation_;
  Sinks& sinks_;
  const Options& options_;
  const Division division_;

  /// Guards the scheduler, which may take long to read a source, and these two.
  std::mutex scheduling_;
  std::int64_t claimed_ = 0;
  bool exhausted_ = false;

  /// Guards the rest.
  std::mutex mutex_;
  std::condition_variable turn_;
  /// The times at which they start, by number.
  std::map<std::int64_t, Fraction> unfinished_;
  std::atomic<std::int64_t> evaluated_ = 0;
  std::atomic<std::int64_t> failed_at_ = engine::endless;
  std::exception_ptr failure_;
};

Worker& WorkerPool::worker(std::size_t thread) {
  const bool is_in_order = computation_.scheduler.is_in_order();
  while (workers_.size() <= thread)
    workers_.emplace_back(computation_, options_, control_,
                          is_in_order && !workers_.empty() ? &workers_.front() : nullptr);
  return workers_[thread];
}

void WorkerPool::work() {
  if (!start_) start_ = computation_.scheduler.now();
  if (computation_.scheduler.start()) Round(*this).run();
}

bool WorkerPool::step(const std::optional<Fraction>& until) {
  Scheduler& scheduler = computation_.scheduler;
  if (!until && !scheduler.start()) return false;
  scheduler.release(scheduler.now());
  const std::optional<Share> share = scheduler.next(computation_.share_unit, until);
  if (!share) return false;
  const Results results = worker(0).evaluate(*share);
  Sinks::Drafts drafts;
  sinks_.prepare(results, drafts);
  sinks_.take(results, drafts);
  return true;
}

void WorkerPool::drain() {
  if (has_failed_) return;
  computation_.scheduler.end_input();
  while (step(std::nullopt)) {
  }
}

std::vector<engine::StreamId> WorkerPool::overflowed() const {
  std::set<engine::StreamId> streams;
  for (const Worker& worker : workers_)
    for (const engine::StreamId stream : worker.overflowed()) streams.insert(stream);
  return {streams.begin(), streams.end()};
}

} // namespace rql::run
