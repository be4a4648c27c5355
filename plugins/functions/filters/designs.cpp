// lowpass, highpass, bandpass, bandstop and notch: filters that are designed when the plan is compiled.
//
// A Butterworth filter is designed as an analogue one, whose poles lie on a half circle, and then made digital by
// putting (z - 1)/(z + 1) for s. That maps the analogue frequency tan(pi hz / rate) to hz.
#include <complex>
#include <numbers>

#include "../../common/portable_math.hpp"
#include "../common/settings.hpp"
#include "recursive.hpp"

namespace {

using std::numbers::pi;

constexpr std::int64_t highest_order = 64;

enum class Band { low, high, pass, stop };

double tangent(double angle) { return portable::rounded(portable::tan(angle)); }

// The libraries' complex quotient and root use fused multiply-adds on some processors. These take the same steps, which
// keep clear of overflow and cancellation, without any.
std::complex<double> quotient(double x, std::complex<double> z) {
  const bool is_steep = std::abs(z.real()) < std::abs(z.imag());
  const double larger = is_steep ? z.imag() : z.real(), smaller = is_steep ? z.real() : z.imag();
  const double ratio = smaller / larger, scale = smaller * ratio + larger;
  return is_steep ? std::complex(x * ratio / scale, -x / scale) : std::complex(x / scale, -x * ratio / scale);
}

std::complex<double> square_root(std::complex<double> z) {
  const portable::Quad re = z.real(), im = z.imag();
  const double larger = std::sqrt((portable::rounded(portable::sqrt(re * re + im * im)) + std::abs(z.real())) / 2);
  const double smaller = larger == 0 ? 0 : std::abs(z.imag()) / larger / 2;
  return {z.real() > 0 ? larger : smaller, std::copysign(z.real() > 0 ? smaller : larger, z.imag())};
}

/// A frequency setting, as a share of the rate.
double frequency(rql::Settings settings, std::size_t i) {
  const double hz = hertz(settings, i);
  if (!(hz > 0 && hz < settings.rate() / 2))
    settings.refuse(i, rql::format("the frequency must be above 0 and below {} Hz, which is half the rate, not {} Hz",
                                   settings.rate() / 2, hz));
  return hz / settings.rate();
}

/// The terms of a polynomial in s, the highest first.
struct Quadratic {
  double s2, s1, s0;
};

Section digital(Quadratic above, Quadratic below) {
  const double scale = below.s2 + below.s1 + below.s0;
  if (below.s2 == 0)
    return {(above.s0 + above.s1) / scale, (above.s0 - above.s1) / scale, 0, (below.s0 - below.s1) / scale, 0};
  return {(above.s2 + above.s1 + above.s0) / scale, 2 * (above.s0 - above.s2) / scale,
          (above.s2 - above.s1 + above.s0) / scale, 2 * (below.s0 - below.s2) / scale,
          (below.s2 - below.s1 + below.s0) / scale};
}

/// The poles of the low-pass filter whose cut-off is 1, without their conjugates. The most resonant come last, so that
/// no early section amplifies what a later one has to take away.
std::vector<std::complex<double>> poles_of(rql::Settings settings, std::size_t i) {
  const std::int64_t order = settings.whole(i, 4);
  if (order < 1 || order > highest_order)
    settings.refuse(i, rql::format("the order must be from 1 to {}, not {}", highest_order, order));
  std::vector<std::complex<double>> poles;
  for (std::int64_t k = 1 - order % 2; k < order; k += 2) {
    const double angle = pi * static_cast<double>(k) / static_cast<double>(2 * order);
    poles.emplace_back(-portable::rounded(portable::cos(angle)), -portable::rounded(portable::sin(angle)));
  }
  return poles;
}

std::vector<Section> with_one_edge(rql::Settings settings, Band band) {
  const double edge = tangent(pi * frequency(settings, 0));
  std::vector<Section> sections;
  for (const std::complex<double> pole : poles_of(settings, 1)) {
    const Quadratic below =
        pole.imag() == 0 ? Quadratic{0, 1, edge} : Quadratic{1, -2 * pole.real() * edge, edge * edge};
    sections.push_back(
        digital(band == Band::low ? Quadratic{0, 0, below.s0} : Quadratic{below.s2, 1 - below.s2, 0}, below));
  }
  return sections;
}

/// Each pole p becomes the two roots of s² - p width s + low high.
std::vector<Section> with_two_edges(rql::Settings settings, Band band) {
  const double low = tangent(pi * frequency(settings, 0));
  const double high = tangent(pi * frequency(settings, 1));
  if (high <= low)
    settings.refuse(1, rql::format("the band's high edge must be above its low edge of {} Hz, not {} Hz",
                                   settings.number(0), settings.number(1)));
  const double width = high - low;
  const Quadratic above = band == Band::pass ? Quadratic{0, width, 0} : Quadratic{1, 0, low * high};
  std::vector<Section> sections;
  for (const std::complex<double> pole : poles_of(settings, 2)) {
    if (pole.imag() == 0) {
      sections.push_back(digital(above, {1, width, low * high}));
      continue;
    }
    const std::complex<double> middle = pole * width / 2.0;
    const std::complex<double> larger = middle * (1.0 + square_root(1.0 - quotient(low * high, middle * middle)));
    for (const std::complex<double> root : {larger, quotient(low * high, larger)})
      sections.push_back(digital(above, {1, -2 * root.real(), std::norm(root)}));
  }
  return sections;
}

std::vector<Section> butterworth(rql::Settings settings, Band band) {
  return band == Band::low || band == Band::high ? with_one_edge(settings, band) : with_two_edges(settings, band);
}

std::optional<rql::Facts::Band> passed_band(rql::Settings settings, Band band) {
  switch (band) {
  case Band::low: return {{0, settings.number(0)}};
  case Band::high: return {{settings.number(0), settings.rate() / 2}};
  case Band::pass: return {{settings.number(0), settings.number(1)}};
  default: return std::nullopt;
  }
}

std::vector<Section> notch(rql::Settings settings) {
  const double centre = frequency(settings, 0);
  const double q = settings.size() > 1 ? plain_number(settings, 1, "a ratio") : 30;
  if (!(q > 2 * centre))
    settings.refuse(
        1, rql::format("q must be above {}, or the notch would be wider than half the rate; it is {}", 2 * centre, q));
  const double gain = 1 / (1 + tangent(pi * centre / q));
  const double middle = -2 * gain * portable::rounded(portable::cos(2 * pi * centre));
  return {{gain, middle, gain, middle, 2 * gain - 1}};
}

template <Band band>
struct Butterworth : RecursiveFilter {
  explicit Butterworth(rql::Settings settings)
      : RecursiveFilter{settings, butterworth(settings, band), passed_band(settings, band)} {}
};

struct Notch : RecursiveFilter {
  explicit Notch(rql::Settings settings) : RecursiveFilter(settings, notch(settings)) {}
};

} // namespace

RQL_RECURRENCE(lowpass, Butterworth<Band::low>, rql::arguments("x, hz, order = 4"),
               rql::summary("A Butterworth filter that keeps the frequencies below hz."))

RQL_RECURRENCE(highpass, Butterworth<Band::high>, rql::arguments("x, hz, order = 4"),
               rql::summary("A Butterworth filter that keeps the frequencies above hz."))

RQL_RECURRENCE(bandpass, Butterworth<Band::pass>, rql::arguments("x, low, high, order = 4"),
               rql::summary("A Butterworth filter that keeps the frequencies from low to high."))

RQL_RECURRENCE(bandstop, Butterworth<Band::stop>, rql::arguments("x, low, high, order = 4"),
               rql::summary("A Butterworth filter that removes the frequencies from low to high."))

RQL_RECURRENCE(notch, Notch, rql::arguments("x, hz, q = 30"),
               rql::summary("Removes one frequency, in a band that is hz / q wide."))
