#include "core/engine/relay.hpp"

#include <thread>
#include <utility>

namespace rql::engine {

void idle(int moments) {
  constexpr int short_wait = 2000;
  if (moments < short_wait)
    std::this_thread::yield();
  else
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

bool Relay::Leg::wait_for(std::int64_t column) {
  for (int moments = 0; relay_.failed_at_ > start_; idle(moments++)) {
    seen_ = ahead_->columns.load(std::memory_order_acquire);
    if (seen_ > start_ - relay_.columns_ + column) return true;
  }
  return false;
}

void Relay::lead(std::int64_t batches, Member& member) {
  if (batches == 0) return;
  batches_left_ = batches;
  help(member);
  for (int moments = 0; batches_in_hand_ > 0;) idle(moments++);
  if (failure_) std::rethrow_exception(failure_);
}

bool Relay::help(Member& member) {
  bool has_helped = false;
  while (batches_left_ > 0 && take_batch(member)) has_helped = true;
  return has_helped;
}

bool Relay::take_batch(Member& member) {
  std::unique_lock lock(mutex_);
  if (batches_left_ == 0) return false;
  // In this order, so that the leader never finds both counts at 0 while there is work.
  ++batches_in_hand_;
  const std::int64_t batches_after = --batches_left_;
  const std::int64_t start = std::exchange(next_start_, next_start_ + columns_);
  try {
    Progress& own = member.plan(batches_after);
    Leg leg(*this, start, own, std::exchange(last_, &own));
    lock.unlock();
    member.run(leg);
    if (leg.await(columns_ - 1)) leg.pass(columns_ - 1);
  } catch (...) {
    if (!lock) lock.lock();
    batches_left_ = 0;
    if (start < failed_at_) {
      failed_at_ = start;
      failure_ = std::current_exception();
    }
  }
  --batches_in_hand_;
  return true;
}

} // namespace rql::engine
