// Lets several threads work on consecutive batches at once, although each column must see its batches in order.
//
// A thread takes the next batch, and follows the thread that has the batch before it from column to column. With the
// columns A, B and C, of which any may be a recurrence:
//
//     thread 1    A1 B1 C1 A3 B3 C3
//     thread 2       A2 B2 C2 A4 B4 C4
//
// Every column is thus computed exactly as one thread would, and only the slowest column sets the pace.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>

#include "core/engine/memory.hpp"
#include "core/engine/range.hpp"

namespace rql::engine {

/// Spends a moment of a wait that has had so many. Most waits are over sooner than a sleeping thread could be woken.
void idle(int moments);

class Relay {
public:
  /// How far one thread has got: the columns of all batches are counted in one row. It outlives the Relay's use.
  struct alignas(Bytes::line) Progress {
    std::atomic<std::int64_t> columns = 0;
  };

  /// One batch, in the hands of one thread.
  class Leg {
  public:
    /// Waits until the batch before has passed this column. Gives false if an earlier batch has failed instead.
    bool await(std::int64_t column) { return seen_ > start_ - relay_.columns_ + column || wait_for(column); }
    /// Says that this batch is done with this column, which it has awaited, and with all before it.
    void pass(std::int64_t column) { own_.columns.store(start_ + column + 1, std::memory_order_release); }

  private:
    friend Relay;
    Leg(const Relay& relay, std::int64_t start, Progress& own, const Progress* ahead)
        : relay_(relay), start_(start), own_(own), ahead_(ahead), seen_(ahead == nullptr ? endless : -1) {}
    bool wait_for(std::int64_t column);

    const Relay& relay_;
    std::int64_t start_;
    Progress& own_;
    const Progress* ahead_;
    std::int64_t seen_;
  };

  /// A thread that works on batches.
  class Member {
  public:
    /// Called by one member at a time, for each batch in order, with the number of those that come after it.
    virtual Progress& plan(std::int64_t batches_after) = 0;
    virtual void run(Leg& leg) = 0;

  protected:
    ~Member() = default;
  };

  explicit Relay(std::size_t columns) : columns_(static_cast<std::int64_t>(columns)) {}

  /// Returns when so many batches are done. Throws what the earliest batch that failed did.
  void lead(std::int64_t batches, Member& member);
  /// Works on the batches of a lead() in another thread, and says whether there were any.
  bool help(Member& member);

private:
  bool take_batch(Member& member);

  const std::int64_t columns_;
  std::atomic<std::int64_t> batches_left_ = 0;
  std::atomic<int> batches_in_hand_ = 0;
  /// Where the earliest batch that has failed starts.
  std::atomic<std::int64_t> failed_at_ = endless;

  /// Guards the rest, and Member::plan().
  std::mutex mutex_;
  std::int64_t next_start_ = 0;
  const Progress* last_ = nullptr;
  std::exception_ptr failure_;
};

} // namespace rql::engine
