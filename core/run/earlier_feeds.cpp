// Which records has a run used? Each timeline that the plan wants gives an answer for its sources, and the furthest
// counts, so that nothing is stored twice. A source that no such timeline reads is used up as it comes.
//
// A timeline has used all records before the time that each of its sources has covered. Past that time only its
// results can tell: while a slow source is awaited, an interleave puts out a faster one's records, and a sum does not.
//
// The first unused records of a sum's sources need not be of one time, as when it stops in the middle of a slow record.
// The next run pairs them all the same, so the earlier source slips by the difference. Once its slips come to a whole
// record, one that has been used in part is not handed over. An unused one is never skipped, so slips can still add up
// where none is used in part, as when the source is also stored by itself.
#include "core/run/earlier_feeds.hpp"

#include <algorithm>
#include <optional>

#include "core/input/live.hpp"
#include "core/run/computation.hpp"
#include "core/storage/replacement.hpp"

namespace rql::run {
namespace {

struct Use {
  std::int64_t first_unused = 0;
  /// Whether that record has been used in part.
  bool is_begun = false;
  /// The seconds by which it is earlier than the latest such record in its timeline.
  Fraction slip = 0;
};

/// For each source of the timeline, in its order.
std::vector<Use> uses_in(const Timeline& timeline, const Computation& computation) {
  const std::vector<std::int64_t>& ends = *computation.extent.ends();
  std::vector<engine::Range> emitted(ends.size());
  std::vector<engine::Range> next(ends.size());
  for (const Target* target : timeline.targets) {
    if (target->on_standby) continue;
    const std::int64_t end = std::max(target->origin, computation.scheduler.emitted_end(*target));
    emitted[target->stream] = {target->origin, end};
    next[target->stream] = {end, end + 1};
  }
  const std::vector<engine::Range> needed = computation.program.needs(emitted);
  const std::vector<engine::Range> needed_next = computation.program.needs(next);

  const auto entry_of = [&](std::size_t source) { return computation.live_input.sources()[source].entry; };
  // A source may have decoded more than the run took from it.
  const auto count_of = [&](const Sources::Entry& entry) {
    return std::min(entry.source().reach(0).count, ends[entry.stream]);
  };
  Fraction covered = timeline.time;
  for (const std::size_t source : timeline.sources)
    covered = std::min(covered, count_of(*entry_of(source)) * entry_of(source)->interval());

  std::vector<Use> uses;
  Fraction latest = 0;
  for (const std::size_t source : timeline.sources) {
    const Sources::Entry& entry = *entry_of(source);
    const std::int64_t needed_end =
        std::min({needed[entry.stream].end, count_of(entry), ticks_until(timeline.time, entry.interval())});
    const engine::Range still = needed_next[entry.stream];
    const std::int64_t first = std::max(ticks_until(covered, entry.interval()),
                                        still.empty() ? needed_end : std::min(needed_end, still.end - 1));
    uses.push_back({first, first < needed_end});
    latest = std::max(latest, first * entry.interval());
  }
  for (std::size_t k = 0; k < uses.size(); ++k)
    uses[k].slip = latest - uses[k].first_unused * entry_of(timeline.sources[k])->interval();
  return uses;
}

/// By source, as LiveInput lists them.
std::vector<Use> uses_in(const Computation& computation) {
  const std::vector<LiveInput::Followed>& sources = computation.live_input.sources();
  std::vector<std::optional<Use>> furthest(sources.size());
  for (const Timeline& timeline : computation.scheduler.timelines()) {
    if (timeline.sources.empty() || std::ranges::all_of(timeline.targets, &Target::on_standby)) continue;
    const std::vector<Use> uses = uses_in(timeline, computation);
    for (std::size_t k = 0; k < uses.size(); ++k)
      if (std::optional<Use>& use = furthest[timeline.sources[k]]; !use || uses[k].first_unused > use->first_unused)
        use = uses[k];
  }
  std::vector<Use> uses;
  for (std::size_t source = 0; source < sources.size(); ++source) {
    const Fraction& own_time = computation.scheduler.time_of_source(source);
    uses.push_back(furthest[source].value_or(Use{ticks_until(own_time, sources[source].entry->interval())}));
  }
  return uses;
}

} // namespace

void EarlierFeeds::take_over(Computation& computation) {
  const std::vector<Use> uses = uses_in(computation);
  for (std::size_t source = 0; source < uses.size(); ++source) {
    const LiveInput::Followed& each = computation.live_input.sources()[source];
    const std::optional<Time>& start = each.entry->timing().start;
    const bool is_lined_up_next = start && start->is_dated() && !computation.scheduler.is_paced();
    Fraction& slip = each.source->feed().slip;
    slip = is_lined_up_next ? 0 : slip + uses[source].slip;
    std::int64_t first_unused = uses[source].first_unused;
    if (uses[source].is_begun && slip >= each.entry->interval()) {
      slip = slip - each.entry->interval();
      ++first_unused;
    }
    if (auto feed = each.entry->hand_over(first_unused)) feeds_.push_back(std::move(feed));
  }
}

const input::Feed* EarlierFeeds::find(const std::string& path) {
  const auto found = place_of(path);
  return found != feeds_.end() ? found->get() : nullptr;
}

std::shared_ptr<input::Feed> EarlierFeeds::take(const std::string& path) {
  const auto found = place_of(path);
  return found != feeds_.end() ? std::move(*found) : nullptr;
}

EarlierFeeds::Feeds::iterator EarlierFeeds::place_of(const std::string& path) {
  return std::ranges::find_if(feeds_, [&](const std::shared_ptr<input::Feed>& feed) {
    return feed && (feed->path() == path || storage::is_same_place(feed->path(), path));
  });
}

} // namespace rql::run
