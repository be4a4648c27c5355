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

void Relay::lead(std::int64_t blocks, Member& member) {
  if (blocks == 0) return;
  blocks_left_ = blocks;
  help(member);
  for (int moments = 0; blocks_in_hand_ > 0;) idle(moments++);
  if (failure_) std::rethrow_exception(failure_);
}

bool Relay::help(Member& member) {
  bool has_helped = false;
  while (blocks_left_ > 0 && take_block(member)) has_helped = true;
  return has_helped;
}

bool Relay::take_block(Member& member) {
  std::unique_lock lock(mutex_);
  if (blocks_left_ == 0) return false;
  // In this order, so that the leader never finds both counts at 0 while there is work.
  ++blocks_in_hand_;
  const std::int64_t blocks_after = --blocks_left_;
  const std::int64_t start = std::exchange(next_start_, next_start_ + columns_);
  try {
    Progress& own = member.plan(blocks_after);
    Leg leg(*this, start, own, std::exchange(last_, &own));
    lock.unlock();
    member.run(leg);
    if (leg.await(columns_ - 1)) leg.pass(columns_ - 1);
  } catch (...) {
    if (!lock) lock.lock();
    blocks_left_ = 0;
    if (start < failed_at_) {
      failed_at_ = start;
      failure_ = std::current_exception();
    }
  }
  --blocks_in_hand_;
  return true;
}

} // namespace rql::engine
