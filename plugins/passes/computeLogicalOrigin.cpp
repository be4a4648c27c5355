// Sets each stream's origin: the index of the first record that reads no record before its operands' origins. Shifts
// and windows create an origin; the other operators carry one through their index maps. The host knows how far back the
// windows in a list reach, and the index maps of EVERY and of plugins' operators.
#include <algorithm>
#include <limits>

#include <rql/order.hpp>
#include <rql/pass.hpp>

namespace {

using namespace rql;
using Index = Fraction::Term;

/// The first record that needs none from before an operand's origin, by the host's definition of the operator.
Index first_possible(From from) {
  Index first = 0;
  for (std::size_t side = 0, count = from.reads().size(); side < count; ++side) {
    const Reach reach = from.reach(side);
    first = std::max(first, Fraction(Index{from.input(side).origin()} * reach.q - reach.needed, reach.p).ceil());
  }
  return first;
}

Index origin_of(Stream stream) {
  if (stream.is(Kind::source)) return 0;
  const From from = stream.from();
  const Stream a = from.input();
  // How many of this stream's records span the time of so many of an operand's.
  const auto in_own_records = [&](Stream operand, Index records) {
    return records * operand.interval() / stream.interval();
  };
  const auto reaching = [&](Stream operand) { return in_own_records(operand, operand.origin()).ceil(); };
  const auto passing = [&](Stream operand) { return in_own_records(operand, operand.origin() - 1).floor() + 1; };

  switch (from.kind()) {
  case Kind::shift: return a.origin() + from.get<std::int64_t>(Key::distance);
  case Kind::join: return std::max(reaching(a), reaching(from.input(1)));
  case Kind::interleave: return std::max(reaching(a), passing(from.input(1)));
  case Kind::decimate: return std::max<Index>(0, passing(a));
  case Kind::deinterleave_left: return in_own_records(a, a.origin()).floor();
  case Kind::deinterleave_right: return reaching(a);
  case Kind::slide: {
    const Index first_position = Index{a.origin()} * a.width() + from.width() - 1;
    return Fraction(first_position, from.get<std::int64_t>(Key::step)).ceil();
  }
  case Kind::reduce: return a.origin();
  case Kind::read: return a.origin() - from.reach().needed;
  default: return first_possible(from);
  }
}

void compute_origins(Plan plan) {
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  for (const Stream stream : producers_first(plan)) {
    const Index origin = origin_of(stream);
    if (origin > most)
      error(stream, "Stream '{}' has a logical origin of {}, more than the limit of {}", stream.name(),
            Fraction::digits(origin), Fraction::digits(most));
    // A refused origin counts as 0, so that the stream's readers do not repeat the error.
    stream.set(Key::origin, static_cast<std::int64_t>(origin > most ? 0 : origin));
  }
}

} // namespace

RQL_PASS(.name = "computeLogicalOrigin", .summary = "Finds the index of each stream's first record.",
         .needs = {property::intervals, property::windows_grouped}, .establishes = {property::origins},
         .run = compute_origins, .level = 3, .takes_like_fields = true)
