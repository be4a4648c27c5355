// fill(x, method = 'linear' : w): bridges each gap whose values on either side are at most w records apart.
//
// With 'pchip' the bridge is the cubic of scipy.interpolate.PchipInterpolator, on each span without a longer gap.
// Its slope at a value depends on the values next to that one, so it reads twice as far as a line does.
#include <algorithm>
#include <cmath>
#include <optional>

#include <rql/operator.hpp>

#include "../common/lanes.hpp"

namespace {

/// The straight line from one value to the next.
struct Chord {
  double length, slope;
};

int sign_of(double x) { return (x > 0 ? 1 : 0) - (x < 0 ? 1 : 0); }

/// The slope of the cubic at one end of a chord. `beyond` continues from that end, and `opposite` from the other.
double slope_at_end(Chord own, std::optional<Chord> beyond, std::optional<Chord> opposite) {
  if (beyond) {
    if (sign_of(own.slope) * sign_of(beyond->slope) <= 0) return 0;
    const double of_own = 2 * beyond->length + own.length;
    const double of_beyond = beyond->length + 2 * own.length;
    return (of_own + of_beyond) / (of_own / own.slope + of_beyond / beyond->slope);
  }
  if (!opposite) return own.slope;
  // That of the parabola through three values, limited so that the cubic stays monotonic.
  const double slope = own.slope + own.length * (own.slope - opposite->slope) / (own.length + opposite->length);
  if (sign_of(slope) != sign_of(own.slope)) return 0;
  const bool overshoots = sign_of(own.slope) != sign_of(opposite->slope) && std::abs(slope) > 3 * std::abs(own.slope);
  return overshoots ? 3 * own.slope : slope;
}

class Fill {
public:
  explicit Fill(rql::Settings settings) : width_(settings.width()), is_cubic_(settings.text(0, "linear") == "pchip") {
    if (!is_cubic_ && settings.text(0, "linear") != "linear")
      settings.refuse(0, "the method must be 'linear' or 'pchip'");
    if (width_ < 1) settings.refuse("the width must be at least one record");
  }

  rql::Operation operation() const {
    const std::int64_t reach = (is_cubic_ ? 2 * width_ : width_) - 1;
    return {.oldest = -reach, .newest = reach, .edges = rql::Edges::cut, .sees_nulls = true};
  }

  void records(rql::Excerpts in, std::span<double> out, std::span<std::uint8_t> valid) const {
    const rql::Excerpt x = in.whole();
    const std::int64_t first = x.phase();
    std::copy_n(x.begin() + first, out.size(), out.begin());
    if (x.valid() == nullptr) return;
    const std::span marks(x.valid() + first, out.size());
    std::ranges::copy(marks, valid.begin());

    for (auto gap = marks.begin(); (gap = std::find(gap, marks.end(), 0)) != marks.end();) {
      const std::int64_t from = gap - marks.begin();
      gap = std::find(gap, marks.end(), 1);
      const std::optional<std::int64_t> left = neighbour(x, first + from, -1);
      const std::optional<std::int64_t> right = left ? neighbour(x, *left, +1) : std::nullopt;
      if (!right) continue;
      const auto count = static_cast<std::size_t>(gap - marks.begin() - from);
      bridge(x, *left, *right, first + from - *left, out.subspan(from, count));
      std::fill_n(valid.begin() + from, count, 1);
    }
  }

private:
  /// The position of the nearest value on one side, if it is no further than the width.
  std::optional<std::int64_t> neighbour(rql::Excerpt x, std::int64_t from, std::int64_t direction) const {
    for (std::int64_t at = from + direction; at >= 0 && at < std::ssize(x) && std::abs(at - from) <= width_;
         at += direction)
      if (x.has(at)) return at;
    return std::nullopt;
  }

  /// The first result lies `offset` records after the left value.
  void bridge(rql::Excerpt x, std::int64_t left, std::int64_t right, std::int64_t offset, std::span<double> out) const {
    const auto chord = [&](std::int64_t from, std::optional<std::int64_t> to) -> std::optional<Chord> {
      if (!to) return std::nullopt;
      const auto distance = static_cast<double>(*to - from);
      return Chord{std::abs(distance), (x[*to] - x[from]) / distance};
    };
    const Chord own = *chord(left, right);
    double linear = own.slope, square = 0, cube = 0;
    if (is_cubic_) {
      const std::optional<Chord> before = chord(left, neighbour(x, left, -1));
      const std::optional<Chord> after = chord(right, neighbour(x, right, +1));
      linear = slope_at_end(own, before, after);
      const double bend = (linear + slope_at_end(own, after, before) - 2 * own.slope) / own.length;
      square = (own.slope - linear) / own.length - bend;
      cube = bend / own.length;
    }
    for (double& value : out) {
      const auto t = static_cast<double>(offset++);
      value = with_plain_nan(x[left] + t * (linear + t * (square + t * cube)));
    }
  }

  std::int64_t width_;
  bool is_cubic_;
};

} // namespace

RQL_OPERATOR(fill, Fill, rql::takes_width(), rql::arguments("x, method = 'linear' : w"),
             rql::summary("x, with gaps bridged where the values on either side are at most w apart."))
