// calibrate(ohms): the temperature of a thermistor in degrees Celsius, interpolated along its calibration curve. A
// resistance off the curve, as from a broken or shorted probe, gives NULL.
#include <algorithm>
#include <array>

#include <rql/function.hpp>

namespace {

struct Point {
  double ohms;
  double celsius;
};

// A 10 kOhm probe with B = 3950 K, by the beta equation. Put in the points measured for yours, by rising resistance.
constexpr std::array<Point, 11> curve{{{1270, 80},
                                       {1760, 70},
                                       {2486, 60},
                                       {3588, 50},
                                       {5301, 40},
                                       {8037, 30},
                                       {10000, 25},
                                       {12535, 20},
                                       {20175, 10},
                                       {33621, 0},
                                       {58246, -10}}};

std::optional<double> celsius(double ohms) {
  const bool is_on_curve = ohms >= curve.front().ohms && ohms <= curve.back().ohms;
  if (!is_on_curve) return std::nullopt;
  const auto above = std::ranges::lower_bound(curve.begin() + 1, curve.end(), ohms, {}, &Point::ohms);
  const Point below = above[-1];
  return below.celsius + (above->celsius - below.celsius) * (ohms - below.ohms) / (above->ohms - below.ohms);
}

} // namespace

RQL_FUNCTION(calibrate, rql::summary("A thermistor's temperature, from its resistance."), celsius)
