#include "core/run/sinks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/plan/streams.hpp"

namespace rql::run {

Sinks::Sinks(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
             const Report& report, Control& control) {
  if (options.storing) add(disposal_.emplace(plan, options, report));
  if (options.storing) add(storage_.emplace(plan, deployment, options, report, control));
  for (Sink* sink : options.sinks) add(*sink);
  if (storage_) add(actions_.emplace(plan, options, *storage_, report, control));
  if (options.tuning.profiler != nullptr)
    for (const Sink* sink : sinks_) add_counter(plan, *sink, *options.tuning.profiler);
}

/// A sink serves all its streams at once, so it has one counter, at the line of the first.
void Sinks::add_counter(const plan::Plan& plan, const Sink& sink, Profiler& profiler) {
  const std::vector<Subscription> subscriptions = sink.subscriptions();
  if (subscriptions.empty()) return;
  std::vector<std::string_view> names;
  for (const Subscription& each : subscriptions) names.push_back(plan::name(plan, each.stream));
  counters_[&sink] = profiler.counter_for(
      {sink.activity(), abridged(fmt::to_string(fmt::join(names, ", "))), plan.location(subscriptions[0].stream)});
}

Stopwatch Sinks::timing(const Sink* sink) const {
  const auto found = counters_.find(sink);
  return Stopwatch(found != counters_.end() ? found->second : nullptr);
}

std::vector<Subscription> Sinks::subscriptions() const {
  std::vector<Subscription> all;
  for (const Sink* sink : sinks_)
    for (const Subscription& each : sink->subscriptions()) all.push_back(each);
  return all;
}

void Sinks::open(Computation& computation) {
  if (storage_) storage_->give_clocks(computation);
  std::for_each(sinks_.rbegin(), sinks_.rend(), [&](Sink* sink) {
    const Stopwatch stopwatch = timing(sink);
    sink->open(computation);
  });
  if (storage_) storage_->mark_offsets(computation.targets);
}

std::optional<std::int64_t> Sinks::archive_number() const {
  return storage_ ? storage_->session().archive_number() : std::nullopt;
}

bool Sinks::needs_order() const { return std::ranges::any_of(sinks_, &Sink::needs_order); }

void Sinks::prepare(const Results& results, Drafts& drafts) {
  drafts.resize(sinks_.size());
  if (runs_commands()) return;
  for (std::size_t each = 0; each < sinks_.size(); ++each) {
    const Stopwatch stopwatch = timing(sinks_[each]);
    sinks_[each]->prepare(results, drafts[each]);
  }
}

void Sinks::take(const Results& results, Drafts& drafts) {
  if (!runs_commands()) {
    for (std::size_t each = 0; each < sinks_.size(); ++each) {
      const Stopwatch stopwatch = timing(sinks_[each]);
      sinks_[each]->take(results, drafts[each]);
    }
    return;
  }
  const Stopwatch acting = timing(&*actions_);
  actions_->take_in_pieces(results, [&](const Results& piece) {
    const Stopwatch meanwhile = acting.paused();
    for (std::size_t each = 0; each < sinks_.size(); ++each) {
      if (sinks_[each] == &*actions_) continue;
      const Stopwatch stopwatch = timing(sinks_[each]);
      sinks_[each]->prepare(piece, drafts[each]);
      sinks_[each]->take(piece, drafts[each]);
    }
  });
}

bool Sinks::accept_fragment(bool was_stopped) const {
  return std::ranges::all_of(sinks_, [&](const Sink* sink) { return sink->accepts_fragment(was_stopped); });
}

void Sinks::commit(Summary& summary) {
  std::for_each(sinks_.rbegin(), sinks_.rend(), [&](Sink* sink) {
    const Stopwatch stopwatch = timing(sink);
    sink->commit(summary);
  });
}

Summary Sinks::salvage(const Computation& computation) {
  // With input that can be read again, the sinks that still have their earlier results keep those.
  const bool is_input_gone = has_live_input(computation);
  Summary kept;
  for (Sink* const sink : sinks_)
    if (is_input_gone || (storage_ && sink == &*storage_)) sink->salvage(kept);
  return kept;
}

} // namespace rql::run
