#include "core/run/live_starts.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "core/base/clock.hpp"

namespace rql::run {

bool LiveStarts::Start::is_at(const Time& other) const {
  const Fraction lead = time.seconds - other.seconds;
  return time.kind == other.kind && 2 * std::max(lead, -lead) <= interval;
}

void LiveStarts::add_known(const std::string& stream, const Fraction& interval, const Time& zero) {
  starts_.push_back({stream, interval, zero});
}

void LiveStarts::add_shown(const std::string& stream, const Fraction& interval, const Time& zero, const Place& place) {
  if (std::ranges::count(starts_, stream, &Start::stream) == 0) {
    starts_.push_back({stream, interval, zero, true});
    check_newest(place);
  }
  Start& own = *std::ranges::find(starts_, stream, &Start::stream);
  if (!own.shown) own.shown = zero;
  own.has_moved |= !Start{stream, interval, zero}.is_at(*own.shown);

  // The clock of one source may be set before the other has shown that it has times at all.
  const auto moved = std::ranges::find_if(starts_, &Start::has_moved);
  if (moved == starts_.end() || starts_.size() < 2) return;
  throw Error(Fault::run,
              fmt::format("the clock of '{}' has been set or has started again, so it is no longer lined up with '{}'",
                          abridged(moved->stream), abridged(starts_[moved == starts_.begin() ? 1 : 0].stream)),
              place,
              {"to outlast this, store each source by itself, and join the recordings afterwards",
               "to pair their records by position, give both time = false"});
}

void LiveStarts::check_newest(const Place& place) const {
  const Start& newest = starts_.back();
  const Start* earliest = nullptr;
  for (const Start& each : std::span(starts_).first(starts_.size() - 1))
    if (each.time.is_dated() && (earliest == nullptr || each.time.seconds < earliest->time.seconds)) earliest = &each;
  if (newest.time.is_dated() && earliest != nullptr && !newest.is_at(earliest->time)) refuse(newest, *earliest, place);
  // Live sources that count from the same number are in step, whatever that is.
  if (std::ranges::all_of(starts_, [&](const Start& each) { return each.is_late && each.is_at(newest.time); })) return;
  for (const Start& each : starts_)
    if (each.is_late && !each.time.is_dated() && !each.is_at(Time::plain(0)))
      refuse(each, &each == &newest ? starts_.front() : newest, place);
}

void LiveStarts::refuse(const Start& live, const Start& other, const Place& place) {
  const auto text = [](const Time& time) { return time_text(time) + (time.is_dated() ? "" : " s"); };
  throw Error(Fault::run,
              fmt::format("'{}' is live, so its start at {} comes too late to line it up with '{}', which starts at {}",
                          abridged(live.stream), text(live.time), abridged(other.stream), text(other.time)),
              place,
              {how_to_state_start, "to pair their first records, give both the same start, or both time = false"});
}

} // namespace rql::run
