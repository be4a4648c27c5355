#include "core/run/control.hpp"

#include <algorithm>
#include <vector>

#include <poll.h>

namespace rql::run {

void Control::stop() { raise(stopped_); }
void Control::lose_reader() { raise(reader_lost_); }
void Control::pause() { raise(paused_); }

void Control::raise(std::atomic<bool>& flag) const {
  flag = true;
  wake_up_.set();
}

void Control::watch(int descriptor, short events, std::function<void()> on_event) {
  Watch& watch = watches_.emplace_back();
  watch.descriptor = descriptor;
  watch.events = events;
  watch.on_event = std::move(on_event);
}

void Control::Watch::fire() {
  if (!has_fired.exchange(true)) on_event();
}

bool Control::must_end() {
  // A descriptor that is watched only for errors matters to an idle run; a busy one meets the error by itself.
  for (Watch& watch : watches_)
    if (pollfd request{watch.descriptor, watch.events, 0}; watch.events != 0 && ::poll(&request, 1, 0) > 0)
      watch.fire();
  return stopped_ || (reader_lost_ && !outlives_reader_);
}

void Control::wait(std::span<const int> descriptors, std::optional<Clock::time_point> deadline) {
  if (must_return()) return;
  std::vector<pollfd> requests;
  for (const Watch& watch : watches_) requests.push_back({watch.has_fired ? -1 : watch.descriptor, watch.events, 0});
  for (const int descriptor : descriptors) requests.push_back({descriptor, POLLIN, 0});
  requests.push_back({wake_up_.descriptor(), POLLIN, 0});
  timespec timeout{};
  if (deadline) {
    const std::chrono::nanoseconds left = std::max(*deadline - Clock::now(), Clock::duration::zero());
    timeout = {left.count() / std::nano::den, left.count() % std::nano::den};
  }
  if (::ppoll(requests.data(), requests.size(), deadline ? &timeout : nullptr, nullptr) <= 0) return;
  for (std::size_t each = 0; each < watches_.size(); ++each)
    if (requests[each].revents != 0) watches_[each].fire();
  if (requests.back().revents != 0) wake_up_.clear();
}

} // namespace rql::run
