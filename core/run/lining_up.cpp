// A plan is compiled as if every source began at index 0. Here, with the files' headers read, sources get their places.
//
// Streams that are linked by reading each other form a group, and a group has one time 0. A constant links nothing: two
// recordings that share a file of taps do not meet. Within a group there may be two scales of time, dates and plain
// seconds, and plain 0 is taken to be the earliest date. So a table of onsets counts from the start of the recording
// that it is joined to. Time 0 is then the earliest start on either scale, or what START says.
//
// A later origin of a source reaches its readers by the operators' own index maps, exactly as the origin of a shift
// does when compiling. Nothing else that the compiler has worked out depends on origins.
#include "core/run/lining_up.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/input/live.hpp"
#include "core/plan/copy.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/streams.hpp"
#include "core/run/live_starts.hpp"

namespace rql::run {
namespace {

using engine::StreamId;
using Entry = Sources::Entry;

/// The time of a source's index 0. A stored stream's first record may have a later index, which it keeps.
Time zero_of(const Entry& source) {
  const host::Timing& timing = source.timing();
  return timing.start ? *timing.start + -(timing.first_index * source.interval()) : Time::plain(0);
}

std::string quoted(const Entry& source) { return fmt::format("'{}'", abridged(source.declaration().stream)); }

std::string start_text(const Entry& source) {
  const Time start = zero_of(source) + source.timing().first_index * source.interval();
  return time_text(start) + (start.is_dated() ? "" : " s");
}

/// The times at which a source's recording went on after a pause, by the seconds from its index 0.
std::map<Fraction, Time> pauses_of(const Entry& source) {
  std::map<Fraction, Time> pauses;
  for (const auto& [index, time] : source.timing().stretches) pauses.emplace(index * source.interval(), time);
  return pauses;
}

/// The pauses are by the seconds from time 0.
Clock clock_from(const Time& zero, const std::map<Fraction, Time>& pauses, const Fraction& interval) {
  Clock clock{interval, {{0, zero}}};
  for (const auto& [at, time] : pauses) {
    const auto index = static_cast<std::int64_t>((at / interval).ceil());
    if (index == clock.stretches.back().index) clock.stretches.pop_back();
    clock.stretches.push_back({index, time + (index * interval - at)});
  }
  return clock;
}

void inherit_clock(const Clock& clock, std::span<Target> targets) {
  std::map<Fraction, Time> pauses;
  for (const auto& [index, time] : clock.stretches) pauses.emplace(index * clock.interval, time);
  for (Target& target : targets) {
    target.clock = clock_from(clock.at(0), pauses, target.interval);
    target.has_dated_sources = true;
  }
}

/// Whether its first row may yet show a start, when it has already been placed as one that has none.
bool may_show_start(const Entry& source) { return source.source().live() != nullptr && !source.timing().start; }

/// Whether a column of times places a source's rows, but comes too late to give its start, as on a live source.
bool has_unknown_start(const Entry& source) {
  return input::has_time_column(source.declaration()) && may_show_start(source);
}

struct Group {
  std::vector<Entry*> sources;
  /// The dated one that begins first, or null.
  const Entry* earliest = nullptr;
  /// The date of time 0, if there is such a source.
  Time date;
  /// Time 0 in plain seconds.
  Fraction plain_zero;
};

class LiningUp {
public:
  LiningUp(const plan::Plan& plan, const Options& options, Sources& sources)
      : plan_(plan), options_(options), streams_(plan.operands(plan.root())), operands_(streams_.size()),
        links_(streams_.size()), placements_(streams_.size()) {
    // Only these streams take part. The others are constants, or are made of constants alone.
    std::vector<bool> is_timed(streams_.size());
    for (const Entry& source : sources) is_timed[source.stream] = !source.is_constant();
    for (StreamId stream = 0; stream < streams_.size(); ++stream) {
      if (!is_stream(plan.kind(streams_[stream])) || sources.find(stream) != nullptr) continue;
      const bool repeats =
          plan::is_computed(plan, streams_[stream]) && plan.kind(plan::from(plan, streams_[stream])) == Kind::repeat;
      for (const plan::NodeId read : plan::reads(plan, streams_[stream]).subspan(repeats ? 1 : 0))
        if (const StreamId operand = plan.position(plan.referent(read)); is_timed[operand]) {
          operands_[stream].push_back(operand);
          links_.union_set(stream, operand);
          is_timed[stream] = true;
        }
    }
    for (Entry& source : sources)
      if (is_timed[source.stream]) groups_[links_.find_set(source.stream)].sources.push_back(&source);
  }

  void watch_live_starts() const {
    for (const auto& [key, group] : groups_) {
      const auto starts = std::make_shared<LiveStarts>();
      for (Entry* source : group.sources) {
        const std::string& name = source->declaration().stream;
        if (source->timing().start) starts->add_known(name, source->interval(), zero_of(*source));
        input::Live* const live = source->source().live();
        if (live == nullptr) continue;
        live->is_joined = group.sources.size() > 1;
        live->on_start = [starts, source, name, place = place_of(*source)](const Time& zero) {
          starts->add_shown(name, source->interval(), zero, place);
        };
      }
    }
  }

  void place_sources() {
    for (auto& [key, group] : groups_) {
      check_starts_are_known(group);
      find_earliest(group);
    }
    const std::optional<Time> stated = stated_zero();
    for (auto& [key, group] : groups_) {
      set_zero(group, stated);
      for (const Entry* source : group.sources) placements_[source->stream] = placement_of(*source, group);
    }
    find_meetings();
    for (auto& [key, group] : groups_)
      for (Entry* source : group.sources) source->place(placements_[source->stream]);
  }

  /// By stream.
  std::vector<std::int64_t> origins() const {
    plan::Layouts layouts(plan_);
    std::vector<std::int64_t> origins(streams_.size());
    for (StreamId stream = 0; stream < streams_.size(); ++stream) {
      const plan::NodeId node = streams_[stream];
      origins[stream] = std::max(plan_.integer(node, Key::origin), placements_[stream].origin);
      if (operands_[stream].empty()) continue;
      std::size_t side = 0;
      for (const plan::NodeId read : plan::reads(plan_, node)) {
        const plan::Dependence dependence = layouts.dependence(plan::from(plan_, node), side++);
        const plan::Reach needed{dependence.reach.ratio, 0, dependence.needed_phase, dependence.reach.offset};
        origins[stream] =
            std::max(origins[stream], needed.first_reading(origins[plan_.position(plan_.referent(read))]));
      }
      if (origins[stream] > limits::records / 2) refuse_distance(node);
    }
    return origins;
  }

  Clock clock_of(const Target& target) {
    const auto found = groups_.find(links_.find_set(target.stream));
    if (found == groups_.end() || found->second.earliest == nullptr) return {};
    const Group& group = found->second;
    std::map<Fraction, Time> pauses;
    for (const auto& [after, time] : pauses_of(*group.earliest)) pauses.emplace(after - group.plain_zero, time);
    return clock_from(group.date, pauses, target.interval);
  }

private:
  Place place_of(plan::NodeId node) const { return plan_.source().place(plan_.location(node)); }
  Place place_of(const Entry& source) const { return place_of(streams_[source.stream]); }

  /// One that has kept pace with the clock under an earlier plan can only go on at time 0.
  bool keeps_its_place(const Entry& source) const { return options_.paced && source.has_carried_start(); }

  [[noreturn]] void refuse_distance(plan::NodeId stream) const {
    throw Error(Fault::run,
                fmt::format("'{}' begins more than 2^61 records from time 0", abridged(plan::name(plan_, stream))),
                place_of(stream), {how_to_state_start});
  }

  void check_starts_are_known(const Group& group) const {
    const auto unknown =
        std::ranges::find_if(group.sources, [](const Entry* each) { return has_unknown_start(*each); });
    if (unknown == group.sources.end()) return;
    for (const Entry* other : group.sources)
      if (other != *unknown && (other->timing().start || has_unknown_start(*other)))
        throw Error(Fault::run,
                    fmt::format("{} is live, so its times come too late to line it up with {}", quoted(**unknown),
                                quoted(*other)),
                    place_of(**unknown), {how_to_state_start, "give both the same start to pair their first records"});
  }

  void find_earliest(Group& group) const {
    for (const Entry* source : group.sources) {
      if (!zero_of(*source).is_dated()) continue;
      if (group.earliest != nullptr) check_comparable(*group.earliest, *source);
      if (group.earliest == nullptr || zero_of(*source).seconds < zero_of(*group.earliest).seconds)
        group.earliest = source;
    }
  }

  void check_comparable(const Entry& one, const Entry& other) const {
    if (zero_of(one).kind != zero_of(other).kind) {
      const auto [local, zoned] = zero_of(one).kind == Time::Kind::local ? std::tie(one, other) : std::tie(other, one);
      const Time guess = in_zone_of(zero_of(zoned), *local.timing().start);
      throw Error(
          Fault::run,
          fmt::format("{} starts at {} in an unknown zone, so it cannot be lined up with {}, which starts at {}",
                      quoted(local), start_text(local), quoted(zoned), start_text(zoned)),
          place_of(local),
          {local.declaration().completed(
              fmt::format("give its start with its offset from UTC, as in WITH (start = '{}')", time_text(guess)))});
    }
    // Streams of one recording pause together, and so stay in step.
    if (pauses_of(one) == pauses_of(other) && (pauses_of(one).empty() || zero_of(one) == zero_of(other))) return;
    const auto [paused, rest] = pauses_of(one).empty() ? std::tie(other, one) : std::tie(one, other);
    refuse_pauses(paused, fmt::format("lined up with {}", quoted(rest)));
  }

  [[noreturn]] void refuse_pauses(const Entry& source, std::string_view what) const {
    throw Error(Fault::run, fmt::format("{} was recorded with pauses, so it cannot be {}", quoted(source), what),
                place_of(source),
                {"export it to a .csv, and read that with WITH (time = 'clock'); a pause is then NULLs"});
  }

  /// What START says, if the plan has it.
  std::optional<Time> stated_zero() const {
    const auto directive = std::ranges::find_if(streams_, [&](plan::NodeId node) {
      return plan_.kind(node) == Kind::directive && plan::name(plan_, node) == ":START";
    });
    if (directive == streams_.end()) return std::nullopt;
    std::optional<Time> earliest;
    for (const auto& [key, group] : groups_)
      if (group.earliest != nullptr && (!earliest || zero_of(*group.earliest).seconds < earliest->seconds))
        earliest = zero_of(*group.earliest);
    if (!earliest)
      throw Error(Fault::run, "START needs a source whose start has a date, and there is none", place_of(*directive),
                  {"a column of dates gives one, and so does WITH (start = '2024-03-01T09:00') after a DECLARE"});
    const std::optional<Time> date = parse_date(plan_.text(*directive, Key::value));
    return date ? *date : midnight_before(*earliest);
  }

  void set_zero(Group& group, const std::optional<Time>& stated) const {
    std::optional<Fraction> least;
    for (const Entry* source : group.sources) {
      const Fraction plain = zero_of(*source).is_dated() ? 0 : zero_of(*source).seconds;
      least = std::min(plain, least.value_or(plain));
    }
    group.plain_zero = *least;
    if (group.earliest == nullptr) return;
    const Time first = zero_of(*group.earliest);
    if (stated && !keeps_its_place(*group.earliest)) group.plain_zero = seconds_to(*stated, *group.earliest);
    group.date = first + group.plain_zero;
    if (const auto pauses = pauses_of(*group.earliest); !pauses.empty() && group.plain_zero >= pauses.begin()->first)
      refuse_pauses(*group.earliest, "cut at a START after the first of them");
  }

  /// From a dated source's index 0 to the time of START.
  Fraction seconds_to(const Time& stated, const Entry& source) const {
    const Time zero = zero_of(source);
    const Time start = in_zone_of(zero, stated);
    if (start.kind == zero.kind) return start.seconds - zero.seconds;
    // A midnight is one on any clock, whichever source it was found by.
    if (!parse_date(*plan::directive(plan_, ":START"))) return start.seconds + start.utc_offset - zero.seconds;
    throw Error(
        Fault::run,
        fmt::format("START has a zone, but {} starts at {} in an unknown one", quoted(source), start_text(source)),
        place_of(source), {"leave the zone out of START, or give the source one with its 'start' option"});
  }

  input::Placement placement_of(const Entry& source, const Group& group) const {
    if (keeps_its_place(source)) return {};
    const Time zero = zero_of(source);
    const Fraction seconds = zero.is_dated() ? zero.seconds - group.date.seconds : zero.seconds - group.plain_zero;
    // The first record lies so many intervals after time 0.
    const Fraction exact = seconds / source.interval() + source.timing().first_index;
    const Fraction::Term shift = (exact + Fraction(1, 2)).floor();
    if (shift > limits::records / 2 || shift < -limits::records / 2) refuse_distance(streams_[source.stream]);
    const Fraction::Term left_out = std::max<Fraction::Term>(0, (-exact).ceil());
    if (shift != 0 && options_.paced && source.source().live() != nullptr)
      throw Error(
          Fault::run,
          fmt::format("the live source {} keeps pace with the clock, so it must begin at time 0", quoted(source)),
          place_of(source), {how_to_state_start});
    input::Placement placement{static_cast<std::int64_t>(shift), static_cast<std::int64_t>(shift + left_out)};
    if (left_out == 0) return placement;
    placement.meeting = placement.origin;
    placement.if_never_met = {
        .place = place_of(source),
        .message = fmt::format("{} starts at {}, and ends before START", quoted(source), start_text(source)),
        .help = {how_to_state_start}};
    return placement;
  }

  /// Finds for each source the last to begin of those that it meets, which it must outlast.
  void find_meetings() {
    const auto begins = [&](const Entry* source) { return placements_[source->stream].origin * source->interval(); };
    std::vector<const Entry*> last(streams_.size());
    const auto consider = [&](StreamId stream, StreamId other) {
      if (last[stream] == nullptr || begins(last[other]) > begins(last[stream])) last[stream] = last[other];
    };
    for (const auto& [key, group] : groups_)
      for (const Entry* source : group.sources) last[source->stream] = source;
    for (StreamId stream = 0; stream < streams_.size(); ++stream)
      for (const StreamId operand : operands_[stream]) consider(stream, operand);
    for (StreamId stream = streams_.size(); stream-- > 0;)
      for (const StreamId operand : operands_[stream]) consider(operand, stream);

    for (const auto& [key, group] : groups_)
      for (const Entry* source : group.sources) {
        const Entry& other = *last[source->stream];
        if (&other == source) continue;
        input::Placement& placement = placements_[source->stream];
        placement.meeting = plan::saturated((begins(&other) / source->interval()).floor());
        placement.if_never_met = {
            .place = place_of(other),
            .message = fmt::format("{0} and {1} do not overlap: {0} starts at {2}, and ends before {1} starts at {3}",
                                   quoted(*source), quoted(other), start_text(*source), start_text(other)),
            .help = {how_to_state_start, "give both the same start to pair their records by position"}};
      }
  }

  const plan::Plan& plan_;
  const Options& options_;
  std::span<const plan::NodeId> streams_;
  /// By stream: those that it reads, constants apart.
  std::vector<std::vector<StreamId>> operands_;
  boost::disjoint_sets_with_storage<> links_;
  /// By the stream that stands for each in `links_`.
  std::map<std::size_t, Group> groups_;
  /// By stream.
  std::vector<input::Placement> placements_;
};

} // namespace

std::optional<plan::Plan> line_up(const plan::Plan& plan, const Options& options, Sources& sources,
                                  std::span<Target> targets) {
  if (options.clock) inherit_clock(options.clock, targets);
  const auto has_place = [](const Entry& source) { return source.timing().start || source.timing().first_index != 0; };
  const bool has_starts = std::ranges::any_of(sources, has_place) || std::ranges::any_of(sources, has_unknown_start) ||
                          plan::directive(plan, ":START");
  if (!has_starts && std::ranges::count_if(sources, may_show_start) < 2) return std::nullopt;

  LiningUp lining_up(plan, options, sources);
  lining_up.watch_live_starts();
  if (!has_starts) return std::nullopt;
  lining_up.place_sources();
  const std::vector<std::int64_t> origins = lining_up.origins();
  for (Target& target : targets) {
    target.origin = target.own.first = target.computed.first = origins[target.stream];
    target.clock = lining_up.clock_of(target);
    target.has_dated_sources = static_cast<bool>(target.clock);
  }

  std::optional<plan::Plan> moved;
  for (StreamId stream = 0; stream < origins.size(); ++stream) {
    if (origins[stream] == plan.integer(plan.operands(plan.root())[stream], Key::origin)) continue;
    if (!moved) moved = plan::copy_of(plan);
    moved->set(moved->operands(moved->root())[stream], Key::origin, origins[stream]);
  }
  return moved;
}

} // namespace rql::run
