// The elementary functions: their accuracy, and that a value's bits do not depend on the vector that it falls in.
#include <bit>
#include <cmath>
#include <random>

#include "plugins/functions/common/elementary.hpp"
#include "tests/support/sandbox.hpp"

namespace {

std::vector<const ElementaryLoops*> supported_loops() {
  std::vector all{&loops_for_baseline, &elementary::loops()};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) all.push_back(&loops_for_avx);
#endif
  return all;
}

void check_loop(LoopOfOne function, long double (*exact)(long double), double least, double most) {
  std::mt19937_64 random(7);
  std::vector<double> arguments(1003), together(arguments.size());
  for (double& x : arguments) x = std::uniform_real_distribution(least, most)(random);
  function(together.data(), arguments.size(), arguments.data());
  std::size_t different = 0;
  long double worst = 0;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    double alone = 0;
    function(&alone, 1, &arguments[at]);
    different += alone != together[at] ? 1 : 0;
    worst = std::max(worst, std::abs(alone - exact(arguments[at])) / std::ldexp(1.0, std::ilogb(alone) - 52));
  }
  CHECK(different == 0);
  CHECK(worst <= 1);
}

void check_function(LoopOfOne ElementaryLoops::* member, long double (*exact)(long double), double least, double most) {
  for (const ElementaryLoops* const loops : supported_loops()) check_loop(loops->*member, exact, least, most);
}

TEST_CASE("elementary functions are within one unit in the last place, alone or in a vector") {
  for (const double range : {4.0, 1e5, 1e18}) {
    check_function(&ElementaryLoops::sin, sinl, -range, range);
    check_function(&ElementaryLoops::cos, cosl, -range, range);
    check_function(&ElementaryLoops::tan, tanl, -range, range);
    check_function(&ElementaryLoops::atan, atanl, -range, range);
    check_function(&ElementaryLoops::log, logl, 0, range);
    check_function(&ElementaryLoops::log2, log2l, 0, range);
    check_function(&ElementaryLoops::log10, log10l, 0, range);
  }
  check_function(&ElementaryLoops::exp, expl, -700, 700);
  check_function(&ElementaryLoops::asin, asinl, -1, 1);
  check_function(&ElementaryLoops::acos, acosl, -1, 1);
}

TEST_CASE("atan2 is within one unit in the last place") {
  std::mt19937_64 random(7);
  std::vector<double> x(1003), y(x.size()), angles(x.size());
  for (auto* const side : {&x, &y})
    for (double& each : *side) each = std::cauchy_distribution()(random);
  for (const ElementaryLoops* const loops : supported_loops()) {
    loops->atan2(angles.data(), x.size(), y.data(), x.data());
    long double worst = 0;
    for (std::size_t at = 0; at < x.size(); ++at)
      worst =
          std::max(worst, std::abs(angles[at] - atan2l(y[at], x[at])) / std::ldexp(1.0, std::ilogb(angles[at]) - 52));
    CHECK(worst <= 1);
  }
}

TEST_CASE("each instruction set gives the same bits for any bits of the arguments") {
  std::mt19937_64 random(7);
  std::vector<double> x{0.0, -0.0, 1, -1, 5e-324, -1e-310, 1e308, HUGE_VAL, -HUGE_VAL, std::nan(""), 709.7, -745};
  while (x.size() < 400)
    x.push_back(std::normal_distribution(0.0, 9.0)(random)), x.push_back(std::bit_cast<double>(random()));
  const std::vector<double> y(x.rbegin(), x.rend());
  const auto bits_from = [&](const ElementaryLoops& loops) {
    std::vector<double> results(x.size());
    std::vector<std::uint64_t> bits;
    const auto keep = [&] {
      for (const double each : results) bits.push_back(std::isnan(each) ? 1 : std::bit_cast<std::uint64_t>(each));
    };
    for (const LoopOfOne loop : {loops.sin, loops.cos, loops.tan, loops.asin, loops.acos, loops.atan, loops.exp,
                                 loops.log, loops.log2, loops.log10})
      loop(results.data(), x.size(), x.data()), keep();
    loops.atan2(results.data(), x.size(), y.data(), x.data()), keep();
    return bits;
  };
  for (const ElementaryLoops* const loops : supported_loops())
    CHECK(bits_from(*loops) == bits_from(loops_for_baseline));
}

TEST_CASE("logarithms of powers of their base are whole") {
  for (int k = 0; k <= 22; ++k) {
    const double ten = std::pow(10.0, k);
    const double two = std::ldexp(1.0, 3 * k - 30);
    double logarithm = 0;
    elementary::loops().log10(&logarithm, 1, &ten);
    CHECK(logarithm == k);
    elementary::loops().log2(&logarithm, 1, &two);
    CHECK(logarithm == 3 * k - 30);
  }
}

} // namespace
