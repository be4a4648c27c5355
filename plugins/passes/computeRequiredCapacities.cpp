// Works out how many of its newest records each stream must keep: from its newest record at the moment a reader emits,
// back to the oldest that the reader then needs. applyCapacitiesToStreams turns that demand into a capacity.
#include <algorithm>
#include <numeric>

#include <rql/pass.hpp>

namespace {

using namespace rql;
using Records = Fraction::Term;

/// A source may be read this far ahead of time.
constexpr Records source_lead = 2;

/// A window's oldest position advances by `step` in records of `width` slots, so it meets only every gcd-th slot. It
/// reaches over the most records when it starts at the last of those.
Records slide_reach(Stream reader, Stream operand) {
  const auto step = reader.from().get<std::int64_t>(Key::step);
  const std::int64_t length = reader.from().width();
  const std::int64_t spacing = std::gcd(step, operand.width());
  const Records last_start = operand.width() - 1 - (length - 2 + spacing) % spacing;
  return (last_start + Records{1 + reader.tail()} * step + length - 1) / operand.width();
}

/// The demand, before the operand's own lateness is taken off.
Records reach(Stream reader, std::size_t side) {
  const From from = reader.from();
  const Stream operand = from.input(side);
  const auto in_operand_ticks = [&](std::int64_t ticks) { return ticks * reader.interval() / operand.interval(); };
  switch (from.kind()) {
  case Kind::shift: return reader.tail() + from.get<std::int64_t>(Key::distance) + 1;
  case Kind::decimate: return in_operand_ticks(reader.tail() + 1).floor();
  case Kind::deinterleave_left: return in_operand_ticks(reader.tail()).floor() + 1;
  case Kind::interleave: return in_operand_ticks(reader.tail()).ceil() + 2;
  case Kind::slide: return slide_reach(reader, operand);
  case Kind::join:
  case Kind::deinterleave_right: return in_operand_ticks(reader.tail() + 1).ceil();
  default: {
    const Reach defined = from.reach(side);
    return Fraction(Records{reader.tail() + 1} * defined.p - defined.oldest, defined.q).ceil();
  }
  }
}

Records demand_on(Stream reader, std::size_t side) {
  const From from = reader.from();
  const Stream operand = from.input(side);
  const Records lead = operand.is(Kind::source) ? source_lead : 0;
  if (!from.is(Kind::read) && !from.is(Kind::reduce)) return reach(reader, side) - operand.tail() + lead;
  if (reader.tail() > operand.tail()) return reach(reader, side) - operand.tail() + lead;
  const bool has_windows = !reader.window_groups().empty() || !reader.walk(Kind::aggregate_call).empty();
  return has_windows ? 1 - from.reach().oldest + lead : 1;
}

void compute_demands(Plan plan) {
  std::vector<Records> demands(plan.root().operand_count(), 1);
  const auto raise = [&](Stream stream, Records demand) {
    demands[stream.position()] = std::max(demands[stream.position()], demand);
  };
  const std::vector<Stream> streams = plan.streams();
  for (const Stream reader : streams) {
    if (reader.is(Kind::source)) continue;
    std::size_t side = 0;
    for (const From read : reader.from().reads()) raise(read.stream(), demand_on(reader, side++));
    for (const Rule rule : reader.rules())
      if (rule.action().is(Kind::dump)) raise(reader, 1 - rule.action().get<std::int64_t>(Key::start));
  }
  // No stream has more records than this, so none can need to keep more.
  constexpr Records all_records = Records{1} << 62;
  for (const Stream stream : streams)
    stream.set(Key::demand, static_cast<std::int64_t>(std::min(demands[stream.position()], all_records)));
}

} // namespace

RQL_PASS(.name = "computeRequiredCapacities", .summary = "Works out the history that each stream's readers need.",
         .needs = {property::origins, property::tails}, .establishes = {property::demands}, .run = compute_demands,
         .level = 3, .takes_like_fields = true)
