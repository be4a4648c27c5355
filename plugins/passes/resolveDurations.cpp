// Turns each duration that stands for a width, or after EVERY, into a number of records. The width w covers the records
// in (t - w, t], so one that is not whole is rounded up. An operator's is a distance from t, and is rounded down.
// Blocks keep such a duration, and differ by one record.
#include <algorithm>
#include <limits>
#include <unordered_set>

#include <rql/pass.hpp>

namespace {

using namespace rql;

/// As a query would write it, in the largest unit that keeps it whole.
std::string spelt(const Fraction& seconds) {
  for (const auto& [unit, scale] : {std::pair("s", 1), std::pair("ms", 1000), std::pair("us", 1'000'000)})
    if (const Fraction count = seconds * scale; count.denominator() == 1)
      return Fraction::digits(count.numerator()) + unit;
  return seconds.to_string() + "s";
}

/// `key` is that of the number of records, and `interval` the time between those that are counted.
void resolve(Node node, Key key, const Fraction& interval, bool rounds_down = false) {
  const auto duration = node.find<Fraction>(Key::duration);
  if (!duration) return;
  const Fraction records = *duration / interval;
  const auto refuse = [&](std::string_view why) {
    return error(node, "Stream '{}' has a {} of {}, which at an interval of {} is {}", Stream::holding(node).name(),
                 key == Key::step ? "block" : "width", spelt(*duration), spelt(interval), why);
  };
  if (constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max(); records > most) {
    refuse(format("more than the limit of {} records", most));
  } else if (key == Key::step && records < 1) {
    refuse("less than one record").help("to make a stream faster, use interpolate or resample in FROM");
  } else if (key == Key::step && records.denominator() != 1) {
    node.set(Key::uneven, 1);
  } else {
    node.set(key, static_cast<std::int64_t>(rounds_down ? records.floor() : records.ceil())).unset(Key::duration);
  }
}

/// Under EVERY, a recurrence or a window around the aggregate of a block steps once for each block, as does all of a
/// rule.
void resolve_in(Plan plan, Stream stream) {
  const From from = stream.from();
  const Fraction input = from.is(Kind::every) ? from.input().interval() : stream.interval();
  resolve(from, Key::step, input);
  for (const Expr expression : stream.expressions()) {
    const bool in_rule = expression.parent().is(Kind::rule);
    fold<int>(expression, [&](Expr node, std::span<const int> blocks_within) {
      const int blocks = std::ranges::count(blocks_within, 0) != std::ssize(blocks_within) ? 1 : 0;
      if (node.is(Kind::aggregate_call) && !node.has(Key::rows) && !node.has(Key::duration)) return 1;
      const bool is_operator = node.is(Kind::recurrence_call) && plan.form(node.name()).kind == Kind::operator_call;
      if (!node.is(Kind::call))
        resolve(node, Key::rows, in_rule || blocks != 0 ? stream.interval() : input, is_operator);
      return blocks;
    });
  }
}

void resolve_durations(Plan plan) {
  std::unordered_set<Stream> done;
  for (const Kind kind : {Kind::every, Kind::aggregate, Kind::aggregate_call, Kind::recurrence_call})
    for (const Node node : plan.root().walk(kind))
      if (node.has(Key::duration) && done.insert(Stream::holding(node)).second) resolve_in(plan, Stream::holding(node));
}

} // namespace

RQL_PASS(.name = "resolveDurations", .summary = "Turns durations into numbers of records.",
         .needs = {property::forms_resolved, property::intervals}, .establishes = {property::durations_resolved},
         .run = resolve_durations, .level = 3, .takes_like_fields = true)
