// Kernels that take the widest vectors give the bits of narrower ones. The compiler splits a vector that is too wide
// for the processor, so this holds them to that on any.
#include <random>

#include "plugins/functions/common/fourier.hpp"
#include "plugins/functions/common/weighing.hpp"
#include "tests/support/sandbox.hpp"

namespace {

std::vector<double> normal_noise(std::size_t count) {
  std::mt19937_64 random(count);
  std::vector<double> values(count);
  for (double& value : values) value = std::normal_distribution()(random);
  return values;
}

TEST_CASE("a weighted sum has the bits of a plain loop in vectors of any width") {
  const std::vector<double> weights = normal_noise(7), x = normal_noise(200);
  const auto row = [&](std::size_t k) { return &x[3 * k]; };
  for (const std::size_t count : {1, 3, 4, 15, 17, 33, 64, 150}) {
    std::vector<double> plain(count), in_four(count), in_eight(count);
    for (std::size_t i = 0; i < count; ++i)
      for (std::size_t k = 0; k < weights.size(); ++k) plain[i] += weights[k] * row(k)[i];
    weigh_in<Lanes>(weights, row, in_four.data(), count);
    weigh_in<EightLanes>(weights, row, in_eight.data(), count);
    CHECK(in_four == plain);
    CHECK(in_eight == plain);
  }
}

TEST_CASE("a stage of the Fourier transform has the same bits in vectors of any width") {
  constexpr std::size_t count = 3, stride = 12;
  for (const std::size_t radix : {2, 3, 4, 5, 7}) {
    const std::size_t size = radix * count * stride;
    std::vector<double> x = normal_noise(2 * size), in_four(2 * size), in_eight(2 * size);
    const auto parts = [&](std::vector<double>& both) { return Parts{both.data(), both.data() + size}; };
    FourierStage stage(radix, count, stride, RootsOfUnity(size));
    stage.run_in<Lanes>(parts(x), parts(in_four));
    stage.run_in<EightLanes>(parts(x), parts(in_eight));
    CHECK(in_four == in_eight);
    CHECK(std::ranges::count(in_four, 0) == 0);
  }
}

} // namespace
