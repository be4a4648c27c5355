#include "core/run/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "core/base/limits.hpp"

namespace rql::run {
namespace {

bool is_sequential(const Sources::Entry* entry) { return entry->source().is_sequential(); }

bool holds_records(const Sources::Entry* entry) { return is_sequential(entry) || entry->source().may_grow(); }

} // namespace

Scheduler::Scheduler(Extent& extent, LiveInput& live, const std::vector<Target>& targets,
                     const engine::Program& program, const Options& options, Control& control)
    : extent_(extent), live_(live), targets_(targets), program_(program), options_(options), control_(control),
      is_in_order_(
          program.has_recurrences() ||
          (program.has_eager_columns() && (options.paced || std::ranges::any_of(extent.followed(), holds_records)))),
      noted_oldest_(extent.ends()->size(), 0) {}

void Scheduler::wake_every(const Fraction& interval) {
  extent_.add_ticks(interval);
  if (std::ranges::count(waking_intervals_, interval) == 0) waking_intervals_.push_back(interval);
}

Fraction Scheduler::after(const Fraction& time, const Fraction& length) const {
  const Fraction& unit = extent_.ticks().shortest();
  return ((time / unit).floor() + std::max<Fraction::Term>(1, (length / unit).floor())) * unit;
}

bool Scheduler::start() {
  if (started_) return true;
  release(now_);
  extent_.foresee(now_);
  if (!is_finished()) live_.await_writers();
  if (control_.must_return()) return false;
  if (options_.paced) pacer_.emplace(control_);
  return started_ = true;
}

std::optional<Stretch> Scheduler::next(const Fraction& length, const std::optional<Fraction>& until) {
  const bool paced = pacer_ && !until;
  const Pacer* const clock = paced ? &*pacer_ : nullptr;
  if (paced) live_.check_pace(now_, *pacer_);
  while (!is_finished() && (!until || now_ < *until) && !control_.must_return()) {
    Fraction quiet_until = now_;
    if (!paced && std::ranges::none_of(extent_.followed(), is_sequential))
      quiet_until = next_event().value_or(extent_.stop().value_or(now_));
    const Fraction aim = paced ? await_due(length) : after(quiet_until, length);
    live_.apply_deadlines(std::min(aim, until.value_or(aim)), clock);
    const Extent::Reach reach = extent_.reach(std::min(aim, until.value_or(aim)));
    if (reach.time > now_)
      return Stretch{std::exchange(now_, reach.time), std::min(quiet_until, reach.time), reach.time, extent_.ends(),
                     extent_.final_ends()};
    const bool is_blocked = reach.blocked_on >= 0 && !is_finished();
    if (is_blocked) live_.raise_fault(reach.blocked_on);
    if (until) break;
    if (is_blocked) live_.await(reach.blocked_on, now_, clock);
  }
  return std::nullopt;
}

std::optional<Fraction> Scheduler::next_event() const {
  std::optional<Fraction> first;
  const auto consider = [&](const Fraction& time) { first = first ? std::min(*first, time) : time; };
  for (const Target& target : targets_) {
    if (target.subscriptions == 0) continue;
    const std::int64_t index = std::max(target.emitted_by(now_), target.computed.first);
    if (index < std::min(target.computed.end, (*extent_.ends())[target.stream])) consider(target.emission_time(index));
  }
  for (const Sources::Entry* entry : extent_.followed())
    if (entry->source().descriptor() >= 0) consider((ticks_until(now_, entry->interval()) + 1) * entry->interval());
  for (const Fraction& interval : waking_intervals_) consider((ticks_until(now_, interval) + 1) * interval);
  return first;
}

/// A late run takes all that is due at once, so it catches up without skipping a tick.
Fraction Scheduler::await_due(const Fraction& length) {
  const Fraction furthest = after(now_, length);
  pacer_->sleep_until(extent_.foresee(std::min(next_event().value_or(furthest), furthest)));
  return std::clamp(extent_.ticks().last_until(pacer_->now()), now_, furthest);
}

void Scheduler::release(const Fraction& time) {
  const bool counts_bad_values = options_.on_bad_value != input::OnBadValue::stop;
  if (!counts_bad_values && std::ranges::none_of(extent_.followed(), holds_records)) return;
  const std::vector<std::int64_t> oldest = oldest_needed(time);
  for (Sources::Entry* entry : extent_.followed()) {
    entry->source().release(oldest[entry->stream]);
    entry->bad_values().settle(oldest[entry->stream]);
  }
}

void Scheduler::note_oldest_needed(std::vector<std::int64_t> oldest) {
  const std::lock_guard lock(noting_);
  noted_oldest_ = std::move(oldest);
}

std::vector<std::int64_t> Scheduler::oldest_needed(const Fraction& time) {
  if (const std::lock_guard lock(noting_); is_in_order_) return noted_oldest_;
  // An interleave takes from its slower operand only now and then, so the ranges must span the longest interval.
  std::vector<engine::Range> coming(extent_.ends()->size());
  for (const Target& target : targets_) {
    const std::int64_t first =
        std::max(std::min(target.emitted_by(time), (*extent_.ends())[target.stream]), target.computed.first);
    const std::int64_t count =
        std::min(ticks_until(2 * extent_.ticks().longest(), target.interval), limits::records - first);
    if (first < std::min(target.computed.end, (*extent_.final_ends())[target.stream]))
      coming[target.stream] = {first, first + count};
  }
  std::vector<std::int64_t> oldest;
  for (const engine::Range need : program_.needs(coming)) oldest.push_back(need.empty() ? engine::endless : need.first);
  return oldest;
}

} // namespace rql::run
