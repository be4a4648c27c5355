// Functions of every form with several results, and operators that know axes and name their slots.
#include <rql/aggregate.hpp>
#include <rql/operator.hpp>
#include <rql/recurrence.hpp>

namespace {

struct Polar {
  double radius, angle;
};

struct Tracker {
  std::array<double, 2> step(double z) {
    const double miss = z - (position + velocity);
    position += velocity + 0.5 * miss;
    velocity += 0.25 * miss;
    return {position, velocity};
  }
  double position = 0, velocity = 0;
};

struct Extent {
  double low, high;
  static Extent of(double x) { return {x, x}; }
  Extent merge(Extent newer) const { return {std::min(low, newer.low), std::max(high, newer.high)}; }
  Extent result() const { return *this; }
};

/// The position and the value of the greatest slot.
class Summit {
public:
  explicit Summit(rql::Settings settings) : axis_(settings.operand_axis().value_or(rql::SlotAxis{})) {
    settings.takes_all_slots();
    settings.name_slots({"at", "height"});
  }
  rql::Operation operation() const { return {.slots = 2}; }
  void record(rql::Excerpt x, std::span<double> slots) const {
    const auto top = std::ranges::max_element(x);
    slots[0] = axis_.position(top - x.begin());
    slots[1] = *top;
  }

private:
  rql::SlotAxis axis_;
};

/// Each slot times 1, 2 and 4, as a channel along those three positions. A setting makes it state too many.
class Octaves {
public:
  explicit Octaves(rql::Settings settings) : channels_(settings.width()) {
    settings.state_axis({.unit = "x", .positions = {1, 2, 4}, .channels = channels_ + settings.whole(0, 0)});
  }
  rql::Operation operation() const { return {.slots = 3 * channels_}; }
  void record(rql::Excerpt x, std::span<double> slots) const {
    for (std::size_t slot = 0; slot < slots.size(); ++slot) slots[slot] = x.slot(slot / 3)[0] * (1 << slot % 3);
  }

private:
  std::int64_t channels_;
};

} // namespace

RQL_FUNCTION(
    polar, [](double x, double y) { return Polar{std::hypot(x, y), std::atan2(y, x)}; },
    rql::results("radius", "angle"))
RQL_FUNCTION(
    divmod,
    [](std::int32_t a, std::int32_t b) { return b != 0 ? std::optional(std::array{a / b, a % b}) : std::nullopt; },
    rql::results("quotient", "rest"))
RQL_FUNCTION(
    sides,
    [](double x) {
      using Side = std::optional<double>;
      return std::array{x < 0 ? Side(x) : Side(), x > 0 ? Side(x) : Side()};
    },
    rql::results("below", "above"))
RQL_RECURRENCE(track, Tracker, rql::results("position", "velocity"))
RQL_AGGREGATE(extent, Extent, rql::results("low", "high"))
RQL_OPERATOR(summit, Summit)
RQL_OPERATOR(octaves, Octaves)
