#include "apps/server/time_budget.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "core/base/diagnostic.hpp"

namespace rql::server {
namespace {

double seconds_of_this_thread() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

} // namespace

void TimeBudget::open(double stream_seconds) {
  const double earned = stream_seconds - std::exchange(stream_seconds_, stream_seconds).value_or(stream_seconds);
  deadline_ = seconds_of_this_thread() + reserve_ + earned;
}

void TimeBudget::check() const {
  if (deadline_ && seconds_of_this_thread() > *deadline_)
    throw Error(Fault::run, "it takes longer to compute than its records last, so it could never catch up");
}

void TimeBudget::close() {
  if (const std::optional<double> deadline = std::exchange(deadline_, std::nullopt))
    reserve_ = std::min(*deadline - seconds_of_this_thread(), ipc::limits::delay_by_addition.count());
}

} // namespace rql::server
