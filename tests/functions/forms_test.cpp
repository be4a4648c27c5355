// What the SDK makes of the classes of aggregates, recurrences and operators, and that batches make no difference.
#include <numeric>
#include <random>

#include <rql/aggregate.hpp>
#include <rql/operator.hpp>
#include <rql/recurrence.hpp>

#include "driving.hpp"

namespace {

struct Peak {
  double most = 0;
  static Peak of(double x) { return {std::abs(x)}; }
  Peak merge(Peak newer) const { return {std::max(most, newer.most)}; }
  double result() const { return most; }
};

struct Leak {
  explicit Leak(rql::Settings settings) : keep(settings.number(0)) {}
  double step(double x) { return level = keep * level + x; }
  double keep, level = 0;
};

/// The values as the digits of a number, so that the order of merges shows.
struct Digits {
  double value, scale;
  static Digits of(double x) { return {x, 10}; }
  Digits merge(Digits newer) const { return {value * newer.scale + newer.value, scale * newer.scale}; }
  double result() const { return value; }
};

struct Weighted {
  struct Total {
    double sum;
    Total merge(Total newer) const { return {sum + newer.sum}; }
    std::optional<double> result() const { return sum != 0 ? std::optional(sum) : std::nullopt; }
  };
  explicit Weighted(rql::Settings settings) : weight(settings.number(0, 0.1)) {}
  Total of(double x, double y) const { return {weight * x * y}; }
  double weight;
};

struct SeenDigits {
  double result(std::span<const double> x, std::span<const double> y) const {
    return std::accumulate(x.begin(), x.end(), y[0] - x[0], [](double sum, double digit) { return 10 * sum + digit; });
  }
};

struct Odd {
  void enter(double x) { count += std::fmod(x, 2) == 1 ? 1 : 0; }
  void leave(double x) { count -= std::fmod(x, 2) == 1 ? 1 : 0; }
  std::int32_t result() const { return count; }
  std::int32_t count = 0;
};

struct Picky {
  explicit Picky(rql::Settings settings) {
    if (settings.whole(0) == 13) settings.refuse(0, "unlucky");
    if (settings.text(1, "") == "throw") throw std::runtime_error("as asked");
    if (settings.size() > 2) level = settings.fraction(2).to_double();
  }
  void start() { level += 100; }
  double step(double x) { return x < 0 ? throw std::runtime_error("negative") : level; }
  double level = 0;
};

struct Ends {
  explicit Ends(rql::Settings settings) : stride(settings.fraction(0)) {}
  rql::Operation operation() const { return {.stride = stride, .oldest = -2, .newest = 1, .slots = 3}; }
  void record(rql::Excerpt x, std::span<double> slots) const {
    slots[0] = x.front();
    slots[1] = x.slot(0).back();
    slots[2] = static_cast<double>(x.phase());
  }
  rql::Fraction stride;
};

} // namespace

RQL_AGGREGATE(peak, Peak)
RQL_RECURRENCE(leak, Leak)
RQL_AGGREGATE(digits, Digits)
RQL_AGGREGATE(weighted, Weighted)
RQL_AGGREGATE(seen_digits, SeenDigits)
RQL_AGGREGATE(odd, Odd)
RQL_RECURRENCE(picky, Picky, rql::arguments("x, n, word = '', level = 0"))
RQL_OPERATOR(ends, Ends)
RQL_FUNCTION(per_second, [](rql::Settings settings) { return [rate = settings.rate()](double x) { return x * rate; }; })

namespace rql::test {
namespace {

using Values = std::vector<host::OptionValue>;

host::CallSite at_1_khz(Values settings, std::int64_t width = 0, bool covers_blocks = false) {
  return {std::move(settings), {1, 1000}, width, covers_blocks};
}

/// Noise with an offset, and with gaps, a flat span, zeros of both signs and values that are not finite.
Signal rough_signal(std::size_t size) {
  std::mt19937 dice(1);
  Signal signal;
  for (std::size_t i = 0; i < size; ++i) signal.emplace_back(1000 + static_cast<double>(dice()) / 1e9);
  std::fill_n(signal.begin() + 200, 30, null);
  std::fill_n(signal.begin() + 300, 30, 0.1);
  for (std::size_t i = 400; i < 430; ++i) signal[i] = dice() % 2 == 0 ? 0.0 : -0.0;
  for (std::size_t i = 50; i < 600; i += 37) signal[i] = null;
  signal[100] = std::numeric_limits<double>::infinity();
  signal[103] = -std::numeric_limits<double>::infinity();
  signal[105] = std::numeric_limits<double>::quiet_NaN();
  return signal;
}

TEST_CASE("each kind of aggregate sees the values of a window in order, without its NULLs") {
  const Signal x{1, 2, null, 3, null, null, null, 4, 5};
  const auto sliding = [&](std::string_view name) { return Driver(own(), name, at_1_khz({}, 3)).run(x, cuts_of(2)); };
  const auto blocks = [&](std::string_view name) {
    return Driver(own(), name, at_1_khz({}, 2, true)).run(x, cuts_of(3), 0, 2);
  };
  CHECK(sliding("peak") == Signal{2, 3, 3, 3, null, 4, 5});
  CHECK(sliding("digits") == Signal{12, 23, 3, 3, null, 4, 45});
  CHECK(sliding("seen_digits") == sliding("digits"));
  CHECK(sliding("odd") == Signal{1, 1, 1, 1, null, 0, 1});
  CHECK(blocks("digits") == Signal{12, 3, null, 4});
  CHECK(blocks("seen_digits") == blocks("digits"));
  CHECK(blocks("odd") == Signal{1, 1, null, 0});
  CHECK(Driver(own(), "weighted", at_1_khz({2.0}, 2)).run({0, 0, 1, 3}, cuts_of(9)) == Signal{null, 2, 20});
}

TEST_CASE("a recurrence keeps its state between batches and over NULLs, and each instance starts afresh") {
  const Driver leak(own(), "leak", at_1_khz({0.5}));
  for (const std::size_t rows : {1, 3, 9})
    CHECK(leak.run({8, 0, null, 0, 1}, cuts_of(rows)) == Signal{8, 4, null, 2, 2});
  const Driver picky(own(), "picky", at_1_khz({std::int64_t{1}, "", 0.25}));
  CHECK(picky.run({1, 1}, cuts_of(1)) == Signal{100.25, 100.25});
  CHECK_THROWS_WITH(picky.run({-1}, cuts_of(1)), "function 'picky' (libown.so) failed: negative");
}

TEST_CASE("a scalar function can learn its interval") {
  CHECK(Driver(own(), "per_second", at_1_khz({})).run({2, null}, cuts_of(2)) == Signal{2000, null});
}

TEST_CASE("an operator's excerpt follows its stride") {
  const Signal x{0, 1, 2, 3, 4, 5};
  CHECK(Driver(own(), "ends", at_1_khz({std::int64_t{2}})).run(x, cuts_of(2)) == Signal{0, 3, 2, 2, 5, 2});
  CHECK(Driver(own(), "ends", at_1_khz({1.5})).run(x, cuts_of(2)) == Signal{0, 2, 3, 2, 3, 2, 3, 5, 3});
}

TEST_CASE("settings are counted and checked for the author") {
  const std::string usage = "\nwrite picky(x, n, word = '', level = 0)";
  const auto refusal = [](Values settings) { return refusal_of(own(), "picky", at_1_khz(std::move(settings))); };
  CHECK(refusal({1.0}) == "accepted");
  CHECK(refusal({}) == "call: too few arguments for 'picky'" + usage);
  CHECK(refusal({1.0, "", 1.0, 1.0}) == "3: too many arguments for 'picky'" + usage);
  CHECK(refusal({"1"}) == "0: this setting of 'picky' must be a number" + usage);
  CHECK(refusal({1.5}).starts_with("0: this setting of 'picky' must be a whole number"));
  CHECK(refusal({1e300}).starts_with("0: this setting of 'picky' must be a whole number"));
  CHECK(refusal({1.0, 1.0}) == "1: this setting of 'picky' must be a string in quotes" + usage);
  CHECK(refusal({1.0, "", 1e-40}).starts_with("2: this setting of 'picky' must be an exact number"));
  CHECK(refusal({13.0}) == "0: unlucky");
  CHECK(refusal({1.0, "throw"}) == "call: 'picky' failed: as asked");
  CHECK(refusal_of(own(), "peak", at_1_khz({1.0}, 3)) == "0: too many arguments for 'peak'");
}

TEST_CASE("only a sliding window's memory depends on its width") {
  const std::int64_t hours = std::int64_t{1} << 30;
  for (const auto& [functions, name] : {std::pair(&own(), "peak"), {&own(), "odd"}, {&bundled(), "kurtosis"}}) {
    CHECK(Driver(*functions, name, at_1_khz({}, hours, true)).call().instance_bytes() < 100'000);
    CHECK(refusal_of(*functions, name, at_1_khz({}, hours)).find("would need") != std::string::npos);
  }
}

TEST_CASE("an aggregate gives the same bits under any cuts, from any start and at any step") {
  const Signal x = rough_signal(1200);
  const auto check = [&](const host::Functions& functions, std::string_view name, const Values& settings,
                         std::int64_t width) {
    INFO(name, " of width ", width);
    for (const bool blocks : {false, true}) {
      const Driver driver(functions, name, at_1_khz(settings, width, blocks));
      const Signal whole = driver.run(x, cuts_of(x.size()), 0, blocks ? width : 1);
      REQUIRE(std::ssize(whole) == (blocks ? std::ssize(x) / width : std::ssize(x) - width + 1));
      CHECK(have_same_bits(driver.run(x, cuts_of(1), 0, blocks ? width : 1), whole));
      const std::size_t skipped = blocks ? 1 : 103;
      const std::size_t step = blocks ? 1 : 1 + width % 3;
      Signal wanted;
      for (std::size_t i = skipped; i < whole.size(); i += step) wanted.push_back(whole[i]);
      CHECK(have_same_bits(driver.run(x, random_cuts(width), blocks ? width : skipped, blocks ? width : step), wanted));
    }
  };
  for (const std::int64_t width : {1, 3, 4, 10, 33, 531}) {
    for (const char* name : {"mean", "stddev", "kurtosis", "median", "count", "first"})
      check(bundled(), name, {}, width);
    check(own(), "weighted", {}, width);
  }
  check(bundled(), "bandpower", {0.0, 300.0}, 6);
}

TEST_CASE("a quantile is the same from a long batch of plain numbers as from single rows") {
  std::mt19937 dice(1);
  Signal x;
  for (int i = 0; i < 500; ++i) x.emplace_back(i % 97 == 0 ? std::numeric_limits<double>::infinity() : dice() % 200);
  x[480] = null;
  for (const std::int64_t width : {1, 2, 5, 24, 37})
    for (const double q : {0.0, 0.3, 0.5, 0.99, 1.0}) {
      const Driver driver(bundled(), "quantile", at_1_khz({q}, width));
      CHECK(have_same_bits(driver.run(x, cuts_of(230)), driver.run(x, cuts_of(1))));
    }
}

TEST_CASE("recurrences and operators give the same bits under any cuts") {
  Signal x = rough_signal(1200);
  x.resize(4000, 0.0);
  const auto check = [&](std::string_view name, Values settings, std::int64_t width = 0) {
    INFO(name);
    const Driver driver(bundled(), name, at_1_khz(std::move(settings), width));
    const Signal whole = driver.run(x, cuts_of(x.size()));
    CHECK(have_same_bits(driver.run(x, cuts_of(1)), whole));
    CHECK(have_same_bits(driver.run(x, random_cuts(1)), whole));
    return whole;
  };
  for (const double order : {1, 3, 4, 5}) check("bandpass", {5.0, 100.0, order});
  check("holdoff", {}, 7);
  check("resample", {Fraction(7, 3000)}, 1);
  check("interpolate", {Fraction(3, 7000)}, 1);
  check("spectrum", {16.0, 12.0}, 1);
  check("spectrum", {37.0, 200.0}, 1);

  // Left alone, each of these would stay among the subnormal numbers for good.
  CHECK(check("lowpass", {200.0}).back() == 0.0);
  CHECK(check("ema", {0.25}).back() == 0.0);
}

} // namespace
} // namespace rql::test
