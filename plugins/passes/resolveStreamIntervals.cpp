// Gives every stream the interval that its FROM implies, and so finds the cycles, whose streams can get none. Producers
// go first, so one sweep does what the language describes as rounds.
#include <algorithm>
#include <unordered_map>

#include <rql/order.hpp>
#include <rql/pass.hpp>

namespace {

using namespace rql;

/// Empty after an error.
std::optional<Fraction> interval_of(Stream stream) {
  const From from = stream.from();
  const Fraction a = from.input().interval();
  switch (from.kind()) {
  case Kind::join: return std::min(a, from.input(1).interval());
  case Kind::interleave: return 1 / (1 / a + 1 / from.input(1).interval());
  case Kind::decimate: return from.get<Fraction>(Key::interval);
  case Kind::slide: return a * from.get<std::int64_t>(Key::step) / from.input().width();
  case Kind::deinterleave_left:
  case Kind::deinterleave_right: {
    const auto removed = from.get<Fraction>(Key::interval);
    if (removed > a) return 1 / (1 / a - 1 / removed);
    error(from, "Stream '{}' cannot make faster {} from slower source '{}'", stream.name(),
          from.is(Kind::deinterleave_left) ? "div" : "mod", from.input().name())
        .help("give the interval of the component to remove, which must be longer than {}", a);
    return std::nullopt;
  }
  case Kind::read:
  case Kind::shift:
  case Kind::reduce: return a;
  default: return from.prepare_operators() ? from.interval() : std::nullopt;
  }
}

void check_window_source(Stream stream) {
  if (stream.from().is(Kind::read) || stream.from().is(Kind::every)) return;
  const std::vector<Node> aggregates = stream.field_list().walk(Kind::aggregate);
  if (!aggregates.empty())
    error(aggregates.front(),
          "Stream '{}' uses a window aggregate, so its FROM clause must be a single stream reference", stream.name())
        .help("minimum, maximum, mean and sum work over any FROM");
}

/// `path` holds a `read` for each step around the cycle.
void report_cycle(std::span<const From> path) {
  constexpr std::size_t most_shown = 12;
  std::vector<std::string_view> names;
  for (const From read : path)
    if (Stream::holding(read).is(Kind::query)) names.push_back(Stream::holding(read).name());
  if (names.empty()) names.push_back(path.back().name());

  std::string steps;
  for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i) steps += format("{} -> ", names[i]);
  if (names.size() > most_shown) steps += format("({} more) -> ", names.size() - most_shown);
  error(path.front(), "Circular dependency in stream definitions: {}{}", steps, names.front())
      .help("each stream reads the next, so none of them can be computed first");
}

/// Every stranded stream reads another, so following those reads from any of them ends in a cycle.
void report_cycles(const std::vector<Stream>& stranded) {
  struct Visit {
    Stream start;
    std::size_t step = 0;
  };
  std::unordered_map<Stream, Visit> visits;
  for (const Stream stream : stranded) visits[stream];
  for (const Stream start : stranded) {
    std::vector<From> path;
    Stream at = start;
    for (; !visits[at].start; at = path.back().stream()) {
      visits[at] = {start, path.size()};
      const std::vector<From> reads = at.from().reads();
      path.push_back(visits.contains(reads.front().stream()) ? reads.front() : reads.back());
    }
    if (visits[at].start == start) report_cycle(std::span(path).subspan(visits[at].step));
  }
}

void resolve_intervals(Plan plan) {
  // In order of gravity. A stream is at least as badly off as those that it reads.
  enum class State { resolved, refused, stranded };
  std::vector<State> states(plan.root().operand_count(), State::stranded);
  const auto resolve = [&](Stream stream) {
    if (stream.is(Kind::source)) return State::resolved;
    check_window_source(stream);
    State inputs = State::resolved;
    for (const From read : stream.from().reads()) inputs = std::max(inputs, states[read.stream().position()]);
    if (inputs != State::resolved) return inputs;

    const std::optional<Fraction> interval = interval_of(stream);
    if (!interval) return State::refused;
    if (!interval->is_small()) {
      error(stream.from(), "Stream interval out of representable range: '{}' would have {}", stream.name(), *interval)
          .help("both terms of an interval must be at most 2147483647");
      return State::refused;
    }
    stream.set(Key::interval, *interval);
    return State::resolved;
  };

  std::vector<Stream> stranded;
  for (const Stream stream : producers_first(plan)) {
    const State state = resolve(stream);
    states[stream.position()] = state;
    if (state == State::stranded) stranded.push_back(stream);
  }
  std::ranges::sort(stranded, {}, &Stream::position);
  report_cycles(stranded);
  sort_by_interval(plan);
}

} // namespace

RQL_PASS(.name = "resolveStreamIntervals", .summary = "Works out every interval, and finds cycles.",
         .needs = {property::names_fixed}, .establishes = {property::intervals}, .run = resolve_intervals, .level = 3,
         .takes_like_fields = true)
