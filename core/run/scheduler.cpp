#include "core/run/scheduler.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/base/limits.hpp"
#include "core/input/live.hpp"
#include "core/plan/streams.hpp"

namespace rql::run {
namespace {

/// Of a live source's records that are kept for a timeline which another source holds up.
constexpr std::size_t most_lead_bytes = std::size_t{64} << 20;

bool is_sequential(const Sources::Entry* entry) { return entry->source().is_sequential(); }

bool holds_records(const Sources::Entry* entry) { return is_sequential(entry) || entry->source().may_grow(); }

/// Sets Target::timeline. The first timelines are those of the sources, in order. `in_step` puts everything in one
/// timeline instead.
std::vector<Timeline> divide_into_timelines(const plan::Plan& plan, std::span<Target> targets, const LiveInput& live,
                                            bool in_step) {
  using Set = std::vector<std::size_t>;
  const std::span<const plan::NodeId> streams = plan.operands(plan.root());
  std::vector<Timeline> timelines;
  if (in_step || live.sources().empty()) {
    Timeline& all = timelines.emplace_back(Timeline{Set(live.sources().size())});
    std::iota(all.sources.begin(), all.sources.end(), 0);
    for (const Target& target : targets) all.targets.push_back(&target);
    return timelines;
  }

  std::map<Set, std::size_t> numbers;
  const auto timeline_of = [&](const Set& sources) {
    const auto [found, is_new] = numbers.try_emplace(sources, timelines.size());
    if (is_new) timelines.push_back({sources});
    return found->second;
  };
  std::vector<Set> depends_on(streams.size());
  for (std::size_t source = 0; source < live.sources().size(); ++source)
    timeline_of(depends_on[live.sources()[source].entry->stream] = {source});
  for (engine::StreamId stream = 0; stream < streams.size(); ++stream) {
    if (!plan::is_computed(plan, streams[stream])) continue;
    for (const plan::NodeId read : plan::reads(plan, streams[stream])) {
      Set both;
      std::ranges::set_union(depends_on[stream], depends_on[plan.position(plan.referent(read))],
                             std::back_inserter(both));
      depends_on[stream] = std::move(both);
    }
  }
  for (Target& target : targets) {
    target.timeline = timeline_of(depends_on[target.stream]);
    timelines[target.timeline].targets.push_back(&target);
  }
  return timelines;
}

} // namespace

Scheduler::Scheduler(const plan::Plan& plan, Extent& extent, LiveInput& live, std::vector<Target>& targets,
                     const engine::Program& program, const Options& options, Control& control)
    : extent_(extent), live_(live), targets_(targets), program_(program), options_(options), control_(control),
      is_in_order_(
          program.has_recurrences() ||
          (program.has_eager_columns() && (options.paced || std::ranges::any_of(extent.followed(), holds_records)))),
      noted_oldest_(extent.ends()->size(), 0),
      timelines_(divide_into_timelines(plan, targets, live, options.ending == Ending::first_source)) {}

void Scheduler::skip_to(const Fraction& time) {
  now_ = time;
  for (Timeline& timeline : timelines_) timeline.time = time;
}

bool Scheduler::is_finished() const {
  const std::optional<Fraction>& stop = extent_.stop();
  return stop && now_ >= *stop && std::ranges::all_of(timelines_, [&](const Timeline& timeline) {
           return timeline.time >= *stop || !is_owing(timeline);
         });
}

bool Scheduler::is_owing(const Timeline& timeline) const {
  return std::ranges::any_of(timeline.targets, [&](const Target* target) {
    const std::int64_t end = extent_.stop() ? target->emitted_by(*extent_.stop()) : engine::endless;
    return target->subscriptions > 0 &&
           target->emitted_by(timeline.time) < std::min(end, (*extent_.ends())[target->stream]);
  });
}

void Scheduler::wake_every(const Fraction& interval) {
  extent_.add_ticks(interval);
  if (std::ranges::count(waking_intervals_, interval) == 0) waking_intervals_.push_back(interval);
}

Fraction Scheduler::after(const Fraction& time, const Fraction& length) const {
  const Fraction& unit = extent_.ticks().shortest();
  return ((time / unit).floor() + std::max<Fraction::Term>(1, (length / unit).floor())) * unit;
}

bool Scheduler::start() {
  if (started_ || has_ended_input_) return true;
  release(now_);
  extent_.foresee(now_);
  if (!is_finished()) live_.await_writers();
  if (control_.must_return()) return false;
  if (options_.paced) pacer_.emplace(control_);
  return started_ = true;
}

std::optional<Share> Scheduler::next(const Fraction& length, const std::optional<Fraction>& until) {
  const Pacer* const clock = pacer_ && !until && !has_ended_input_ ? &*pacer_ : nullptr;
  if (clock != nullptr) live_.check_pace(now_, *clock);
  const auto is_behind = [&](const Fraction& time) {
    return std::ranges::any_of(timelines_, [&](const Timeline& timeline) { return timeline.time < time; });
  };
  bool is_held_up = is_behind(now_);
  while (!is_finished() && (!until || is_behind(*until)) && (has_ended_input_ || !control_.must_return())) {
    Fraction quiet_until = now_;
    // The tick that ends with the next event is part of the length. Otherwise whole batches would leave one row over.
    if (clock == nullptr && std::ranges::none_of(extent_.followed(), is_sequential))
      quiet_until = std::max(now_, next_event().value_or(extent_.stop().value_or(now_)) - extent_.ticks().shortest());
    Fraction aim = clock != nullptr ? due_time(length, !is_held_up) : after(quiet_until, length);
    aim = extent_.foresee(std::min(aim, until.value_or(aim)));
    if (std::optional<Share> share = advance(aim, length, clock)) {
      share->quiet_until = std::min(quiet_until, share->to);
      return share;
    }
    if (until || has_ended_input_) break;
    is_held_up = std::ranges::any_of(live_.sources(), &LiveInput::Followed::is_short);
    if (is_held_up && !is_finished()) await_input(aim, clock);
  }
  return std::nullopt;
}

std::optional<Share> Scheduler::advance(Fraction aim, const Fraction& length, const Pacer* clock) {
  for (std::size_t source = 0; source < live_.sources().size(); ++source) {
    const LiveInput::Followed& each = live_.sources()[source];
    live_.reach(source, lead_limit(source, aim), clock);
    // A fault comes to light only once the records before it have been handed out.
    if (each.is_short && each.time <= time_of_source(source)) each.source->raise_fault();
  }
  live_.check_silence(now_);
  aim = std::min(aim, extent_.stop().value_or(aim));
  const Fraction leading = horizon(aim, clock != nullptr);

  // Only timelines that are level go together, because the engine needs memory for all the time that it spans at once.
  Share share{now_, now_, now_, extent_.ends(), extent_.final_ends()};
  std::optional<Fraction> from;
  for (const Timeline& timeline : timelines_) {
    share.timelines.push_back({timeline.time, std::min(limit_of(timeline, leading), aim)});
    if (share.timelines.back().to > timeline.time) from = std::min(timeline.time, from.value_or(timeline.time));
  }
  if (!from) return std::nullopt;
  Fraction most = *from < now_ ? after(*from, length) : aim;
  for (const Share::Span& span : share.timelines)
    if (span.from > *from && span.to > span.from) most = std::min(most, span.from);
  for (std::size_t timeline = 0; timeline < timelines_.size(); ++timeline) {
    Share::Span& span = share.timelines[timeline];
    timelines_[timeline].time = span.to = span.from == *from ? std::clamp(span.to, *from, most) : span.from;
    now_ = share.to = std::max(now_, span.to);
  }
  if (timelines_.size() == 1) share.timelines.clear();
  return share;
}

Fraction Scheduler::lead_limit(std::size_t source, const Fraction& aim) const {
  const Sources::Entry& entry = *live_.sources()[source].entry;
  Fraction limit = aim;
  for (const Timeline& timeline : timelines_) {
    if (timeline.sources.size() < 2 || std::ranges::count(timeline.sources, source) == 0 || has_ended_input_) continue;
    const auto records = static_cast<std::int64_t>(most_lead_bytes / value::record_bytes(entry.declaration().schema));
    if (const Fraction most = (ticks_until(timeline.time, entry.interval()) + records + 1) * entry.interval();
        most < limit && is_owing(timeline))
      limit = most;
  }
  return limit;
}

Fraction Scheduler::horizon(const Fraction& aim, bool is_paced) const {
  const bool have_all_ended = std::ranges::all_of(live_.sources(), &LiveInput::Followed::has_ended);
  if (is_paced || (have_all_ended && !has_ended_input_)) return aim;
  Fraction furthest = now_;
  for (const LiveInput::Followed& each : live_.sources())
    furthest =
        std::max(furthest, each.has_ended ? each.entry->source().reach(0).count * each.entry->interval() : each.time);
  return furthest;
}

Fraction Scheduler::limit_of(const Timeline& timeline, const Fraction& horizon) const {
  std::optional<Fraction> limit;
  for (const std::size_t source : timeline.sources)
    if (const LiveInput::Followed& each = live_.sources()[source]; !each.has_ended)
      limit = std::min(each.time, limit.value_or(each.time));
  if (limit || timeline.sources.empty()) return limit.value_or(horizon);

  // The last records of a timeline that has ended need not wait for their tails.
  Fraction last = horizon;
  for (const Target* target : timeline.targets)
    if (const std::int64_t end = (*extent_.ends())[target->stream]; end != engine::endless && end > target->origin)
      last = std::max(last, target->emission_time(end - 1));
  return last;
}

void Scheduler::await_input(const Fraction& aim, const Pacer* clock) {
  std::optional<Control::Clock::time_point> deadline;
  // If the clock has passed now_, every timeline is held up. Otherwise some may go on with the next tick.
  if (clock != nullptr && aim == now_ && (!extent_.stop() || now_ < *extent_.stop()))
    deadline = std::max(clock->moment_of(next_event().value_or(now_)), Control::Clock::now() + Pacer::least_sleep);
  live_.await(now_, clock, deadline);
}

void Scheduler::end_input() {
  has_ended_input_ = true;
  for (const LiveInput::Followed& each : live_.sources()) each.source->cut();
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
    if (entry->source().live() != nullptr) consider((ticks_until(now_, entry->interval()) + 1) * entry->interval());
  for (const Fraction& interval : waking_intervals_) consider((ticks_until(now_, interval) + 1) * interval);
  return first;
}

/// A late run takes all that is due at once, so it catches up without skipping a tick.
Fraction Scheduler::due_time(const Fraction& length, bool sleeps) {
  const Fraction furthest = after(now_, length);
  if (sleeps) pacer_->sleep_until(extent_.foresee(std::min(next_event().value_or(furthest), furthest)));
  return std::clamp(extent_.ticks().last_until(pacer_->now()), now_, furthest);
}

void Scheduler::release(const Fraction& time) {
  // What an ended timeline has not used may yet go to another run.
  if (has_ended_input_) return;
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
        std::max(std::min(target.emitted_by(std::min(time, time_of(target))), (*extent_.ends())[target.stream]),
                 target.computed.first);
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
