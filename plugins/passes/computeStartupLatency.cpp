// Sets each stream's tail: the least number of its own ticks by which its records must be late, so that none is emitted
// before a record that it reads. Each formula is the worst case over the phases of the two rates. The host adds
// the wait of a list that looks ahead.
#include <algorithm>
#include <limits>
#include <unordered_set>

#include <rql/order.hpp>
#include <rql/pass.hpp>

namespace {

using namespace rql;
using Ticks = Fraction::Term;

/// With intervals in the ratio p/q, the operands take turns in a period of p+q records. The wait for the left operand
/// is longest where its record ends just as one of the interleave's does; that for the right, where one starts (p-1)/p
/// of a tick after.
Ticks interleave_tail(Stream a, Stream b) {
  constexpr Ticks longest_exact_period = 100'000;
  const Fraction ratio = a.interval() / b.interval();
  const Ticks p = ratio.numerator();
  const Ticks q = ratio.denominator();
  const Fraction left_wait(a.tail() * (p + q), q);
  const Fraction right_wait(b.tail() * (p + q), p);
  const Fraction phase(p + q - 1, p);
  // The language prescribes a looser bound for long periods, and tails are observable.
  return std::max(left_wait.ceil(),
                  p + q <= longest_exact_period ? (right_wait + phase).ceil() : right_wait.ceil() + phase.ceil());
}

/// By the host's definition of the operator. The wait is longest where its index map leaves no remainder.
Ticks least_wait(From from) {
  Ticks least = 0;
  for (std::size_t side = 0, count = from.reads().size(); side < count; ++side) {
    const Reach reach = from.reach(side);
    least = std::max(least, Fraction(reach.newest + Ticks{1 + from.input(side).tail()} * reach.q, reach.p).ceil() - 1);
  }
  return least;
}

Ticks tail_of(Stream stream) {
  if (stream.is(Kind::source)) return 0;
  const From from = stream.from();
  const Stream a = from.input();
  const auto ratio = [&](Stream operand) { return stream.interval() / operand.interval(); };
  const auto until_complete = [&](Stream operand) { return ((1 + operand.tail()) / ratio(operand)).ceil() - 1; };
  // The furthest that one of this stream's ticks can fall short of the operand's next, in the operand's ticks.
  const auto worst_phase = [&] { return 1 - Fraction(1, ratio(a).denominator()); };

  switch (from.kind()) {
  case Kind::shift: return std::max<std::int64_t>(0, a.tail() - from.get<std::int64_t>(Key::distance));
  case Kind::join: return std::max(until_complete(a), until_complete(from.input(1)));
  case Kind::interleave: return interleave_tail(a, from.input(1));
  case Kind::decimate: return ((a.tail() + 1 + worst_phase()) / ratio(a)).ceil() - 1;
  case Kind::deinterleave_left: return ((a.tail() + worst_phase()) / ratio(a)).ceil();
  case Kind::deinterleave_right:
  case Kind::slide: return until_complete(a);
  case Kind::read:
  case Kind::reduce: return a.tail();
  default: return least_wait(from);
  }
}

void compute_tails(Plan plan) {
  constexpr Ticks most = std::numeric_limits<std::int32_t>::max();
  std::unordered_set<Stream> waiting;
  for (const Kind kind : {Kind::aggregate_call, Kind::recurrence_call})
    for (const Expr call : plan.expressions(kind))
      if (call.has(Key::latest)) waiting.insert(Stream::holding(call));
  for (const Stream stream : producers_first(plan)) {
    const Ticks tail =
        waiting.contains(stream) ? std::max(tail_of(stream), least_wait(stream.from())) : tail_of(stream);
    if (tail > most)
      error(stream, "Stream '{}' has a startup latency of {}, more than the limit of {}", stream.name(),
            Fraction::digits(tail), Fraction::digits(most))
          .help("it would wait that many of its own ticks for the first record of a far slower operand");
    stream.set(Key::tail, static_cast<std::int64_t>(tail > most ? 0 : tail));
  }
}

} // namespace

RQL_PASS(.name = "computeStartupLatency", .summary = "Finds by how many ticks each stream's records are late.",
         .needs = {property::origins}, .establishes = {property::tails}, .run = compute_tails, .level = 3,
         .takes_like_fields = true)
