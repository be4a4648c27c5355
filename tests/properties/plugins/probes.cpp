// A function of each form and kind whose result is a digest of all that it saw, so that the engine can be held to the
// bit.
#include <array>
#include <numeric>

#include <rql/aggregate.hpp>
#include <rql/function.hpp>
#include <rql/operator.hpp>
#include <rql/recurrence.hpp>

#include "../probes.hpp"

namespace {

using namespace rql::naive;

std::uint32_t digest_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), std::uint32_t{0}, digest_with);
}

struct Merged {
  std::uint32_t digest, scale;
  static Merged of(double x) { return {fingerprint(x), digest_base}; }
  Merged merge(Merged newer) const { return {digest * newer.scale + newer.digest, scale * newer.scale}; }
  std::uint32_t result() const { return digest; }
};

struct Seen {
  std::uint32_t result(std::span<const double> x) const { return digest_of(x); }
};

struct Followed {
  void enter(double x) { total += fingerprint(x); }
  void leave(double x) { total -= fingerprint(x); }
  std::uint32_t result() const { return total; }
  std::uint32_t total = 0;
};

struct Remembered {
  std::uint32_t step(std::optional<double> x) { return digest = digest_with(digest, x.value_or(-1)); }
  std::uint32_t digest = 0;
};

// These have two results: that of the function whose name follows, and its complement.

using Two = std::array<std::uint32_t, 2>;

struct TwoSeen {
  Two result(std::span<const double> x) const { return {digest_of(x), ~digest_of(x)}; }
};

struct TwoRemembered {
  Two step(std::optional<double> x) { return {one.step(x), ~one.digest}; }
  Remembered one;
};

/// Its setting is its interval.
template <std::int64_t oldest, std::int64_t newest, bool pads, std::int64_t slots>
struct Reaching {
  explicit Reaching(rql::Settings settings)
      : stride(settings.fraction(0) / settings.interval()), operand_slots(slots > 0 ? settings.width() : 1) {
    if (stride <= 0 || stride.numerator() > 7 || stride.denominator() > 7) settings.refuse(0, "the ratio is awkward");
  }
  rql::Operation operation() const { return {stride, oldest, newest, pads, slots}; }
  void record(rql::Excerpt x, std::span<double> out) const {
    out[0] = digest_of(x);
    if (slots > 0) out[1] = digest_of(x.slot(operand_slots - 1));
  }
  rql::Fraction stride;
  std::int64_t operand_slots;
};

/// These two go to the ends of their input.
template <rql::Edges edges>
struct Ending : Reaching<-3, 5, false, 0> {
  using Reaching::Reaching;
  rql::Operation operation() const {
    return {.stride = stride, .oldest = -3, .newest = 5, .edges = edges, .sees_nulls = edges == rql::Edges::cut};
  }
  std::optional<double> record(rql::Excerpt x) const {
    if (edges == rql::Edges::repeated) return digest_of(x);
    std::uint32_t digest = 0;
    for (std::int64_t i = -x.before(); i < std::ssize(x) + x.after(); ++i)
      digest = digest_with(digest, i < 0 || i >= std::ssize(x) ? beyond_ends : x.has(i) ? x[i] : for_null);
    return digest % 8 != 0 ? std::optional<double>(digest) : std::nullopt;
  }
};

using Behind = Reaching<-5, 0, false, 0>;
using Padded = Reaching<-4, 6, true, 0>;
using Ahead = Reaching<0, 3, false, 2>;

} // namespace

RQL_AGGREGATE(merged, Merged)
RQL_AGGREGATE(seen, Seen)
RQL_AGGREGATE(followed, Followed)
RQL_RECURRENCE(remembered, Remembered)
RQL_AGGREGATE(two_seen, TwoSeen, rql::results("plain", "flipped"))
RQL_RECURRENCE(two_remembered, TwoRemembered, rql::results("plain", "flipped"))
RQL_FUNCTION(two_to_double, [](double x) { return std::array{x, -x}; }, rql::results("plain", "flipped"))
RQL_OPERATOR(behind, Behind)
RQL_OPERATOR(padded, Padded)
RQL_OPERATOR(ahead, Ahead)
RQL_OPERATOR(edged, Ending<rql::Edges::repeated>)
RQL_OPERATOR(clipped, Ending<rql::Edges::cut>)
