#include "core/run/extent.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/plan/streams.hpp"

namespace rql::run {
namespace {

using engine::endless;
using plan::NodeId;

/// A source that the caller adds to turns out to be a constant if it ends after one record.
bool has_become_constant(const Sources::Entry* entry) {
  return entry->source().may_grow() && entry->source().reach(0).count >= limits::records;
}

Ticks ticks_of(const plan::Plan& plan) {
  std::vector<Fraction> intervals;
  for (const NodeId node : plan.operands(plan.root())) {
    if (!is_stream(plan.kind(node))) continue;
    const Fraction interval = plan.fraction(node, Key::interval);
    if (intervals.empty() || intervals.back() != interval) intervals.push_back(interval);
  }
  return Ticks(std::move(intervals));
}

bool is_live(const Sources::Entry& entry) { return entry.source().live() != nullptr; }

/// Whether a stream has a record that only the end of its input completes.
bool has_record_at_end(const plan::Plan& plan) {
  return plan.has_any(Kind::every) && std::ranges::any_of(plan.operands(plan.root()), [&](NodeId stream) {
           const auto has = [&](Key key) { return plan.has(plan::from(plan, stream), key); };
           return plan::is_computed(plan, stream) && (has(Key::whole) || has(Key::runs) || has(Key::partial));
         });
}

} // namespace

Extent::Extent(const plan::Plan& plan, const Options& options, const std::vector<Target>& targets, Sources& sources,
               const engine::Program& program)
    : plan_(plan), ending_(options.ending), targets_(targets), sources_(sources), program_(program),
      ticks_(ticks_of(plan)), lengths_(plan.operands(plan.root()).size(), endless),
      ends_(std::make_shared<std::vector<std::int64_t>>(lengths_)), final_ends_(ends_) {
  if (options.duration) {
    if ((*options.duration / ticks_.shortest()).floor() > limits::records)
      throw Error(Fault::plan, fmt::format("in that time a stream of interval {} would pass the limit of 2^62 records",
                                           ticks_.shortest().to_string()));
    // A recording of a set length is whole, so its input ends there as a file does.
    if (ending_ == Ending::input && sources.has_live() && has_record_at_end(plan))
      end_input_at(*options.duration);
    else
      stop_at(ticks_.last_until(*options.duration));
  }
  if (options.ticks) tick_limit_.emplace(ticks_, *options.ticks);
  waits_for_standby_ = ending_ == Ending::input && (options.paced || std::ranges::all_of(targets, &Target::on_standby));
  follow_sources();
}

void Extent::follow_sources() {
  if (ending_ == Ending::input) {
    std::vector<std::int64_t> lengths(lengths_.size(), 0);
    for (const Sources::Entry* entry : followed_)
      if (has_become_constant(entry)) lengths[entry->stream] = endless;
    fed_by_constants_.clear();
    for (const std::int64_t end : program_.ends(lengths)) fed_by_constants_.push_back(end == endless);
    awaits_last_stream_ = std::ranges::any_of(
        targets_, [&](const Target& each) { return !each.on_standby && fed_by_constants_[each.stream]; });
    ends_are_stale_ = true;
  }
  followed_.clear();
  for (Sources::Entry& entry : sources_) {
    const bool bears_on_end = ending_ == Ending::first_source || awaits_last_stream_;
    if (entry.consumed || bears_on_end || (ending_ == Ending::limit && is_live(entry))) followed_.push_back(&entry);
    if (!entry.consumed) lengths_[entry.stream] = bears_on_end ? endless : 0;
  }
}

double Extent::likely_stop() const {
  if (stop_) return stop_->to_double();
  double latest = 0;
  for (const Sources::Entry* entry : followed_)
    latest = std::max(latest, entry->source().likely_length() * entry->interval().to_double());
  return latest;
}

void Extent::stop_at(const Fraction& time) {
  limit_ = std::min(time, limit_.value_or(time));
  stop_ = within_stop(time);
}

void Extent::reopen(bool is_last) {
  sources_may_grow_ = !is_last;
  if (std::ranges::any_of(followed_, has_become_constant)) follow_sources();
  stop_ = limit_;
  ends_are_stale_ = true;
  for (const Sources::Entry* entry : followed_)
    if (entry->source().may_grow()) lengths_[entry->stream] = endless;
}

Fraction Extent::foresee(Fraction time) {
  time = within_stop(time);
  if (tick_limit_)
    if (const std::optional<Fraction> last = tick_limit_->reached_by(time)) stop_at(*last);
  for (Sources::Entry* entry : followed_)
    if (!is_live(*entry)) move(*entry, time = within_stop(time));
  update_ends();
  return within_stop(time);
}

Extent::Reach Extent::reach(Sources::Entry& entry, const Fraction& time) {
  const Reach reach = move(entry, within_stop(time));
  update_ends();
  return reach;
}

Extent::Reach Extent::move(Sources::Entry& entry, const Fraction& time) {
  if (lengths_[entry.stream] != endless) return {time, false, true};
  // Where a source's end is the run's, it must be known on arriving there, which takes a look at one record more.
  const bool looks_ahead = awaits_last_stream_ || (ending_ == Ending::first_source && !is_live(entry));
  const std::int64_t wanted = ticks_until(time, entry.interval()) + (looks_ahead ? 1 : 0);
  const Stopwatch stopwatch(entry.time);
  const bool is_cut = end_of_input_ && !entry.is_constant();
  const std::int64_t most = is_cut ? ticks_until(*end_of_input_, entry.interval()) : endless;
  input::Supply supply = entry.source().reach(std::min(wanted, most));
  if (supply.count >= most) supply = {most, true};
  if (supply.ended) note_length(entry, supply.count, is_live(entry));
  if (supply.ended || supply.count >= wanted || !is_live(entry)) return {time, false, supply.ended};
  return {ticks_.last_before((supply.count + (looks_ahead ? 0 : 1)) * entry.interval()), true};
}

void Extent::note_length(const Sources::Entry& entry, std::int64_t length, bool live) {
  lengths_[entry.stream] = length;
  ends_are_stale_ |= ending_ == Ending::input || (ending_ == Ending::limit && live);
  if (ending_ == Ending::first_source)
    stop_at(live ? ticks_.last_before((length + 1) * entry.interval()) : length * entry.interval());
}

void Extent::update_ends() {
  if (!std::exchange(ends_are_stale_, false)) return;
  std::vector<std::int64_t> final_lengths = lengths_;
  for (const Sources::Entry* entry : followed_)
    if (sources_may_grow_ && entry->source().may_grow()) final_lengths[entry->stream] = endless;
  final_ends_ = std::make_shared<std::vector<std::int64_t>>(program_.ends(final_lengths));

  std::vector<std::int64_t> ends = final_lengths == lengths_ ? *final_ends_ : program_.ends(lengths_, *final_ends_);
  if (awaits_last_stream_) {
    // Substrates and tails are left out of this, because optimisations change them.
    std::optional<Fraction> last = 0;
    for (const NodeId node : plan_.operands(plan_.root())) {
      const engine::StreamId stream = plan_.position(node);
      if (!is_stream(plan_.kind(node)) || plan_.kind(node) == Kind::substrate || is_held(plan_, node)) continue;
      if (fed_by_constants_[stream] || ends[stream] == program_.first(stream)) continue;
      if (ends[stream] == endless) last.reset();
      if (last) last = std::max(*last, ends[stream] * plan_.fraction(node, Key::interval));
    }
    for (const Target& target : targets_)
      if (last && fed_by_constants_[target.stream])
        ends[target.stream] = std::max(target.origin, ticks_until(*last, target.interval));
  }

  const auto decides = [&](const Target& target) {
    return !target.on_standby || (waits_for_standby_ && !fed_by_constants_[target.stream]);
  };
  const auto goes_on = [&](const Target& target) { return decides(target) && ends[target.stream] == endless; };
  if (std::ranges::none_of(targets_, goes_on)) {
    Fraction last;
    for (const Target& target : targets_)
      if (decides(target) && ends[target.stream] > target.origin)
        last = std::max(last, target.emission_time(ends[target.stream] - 1));
    stop_ = within_stop(last);
  }
  ends_ = std::make_shared<std::vector<std::int64_t>>(std::move(ends));
}

} // namespace rql::run
