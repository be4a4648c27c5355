// Kernels that take the widest vectors give the bits of narrower ones. The compiler splits a vector that is too wide
// for the processor, so this holds them to that on any.
#include <random>

#include "plugins/functions/common/fourier.hpp"
#include "plugins/functions/common/weighing.hpp"
#include "plugins/functions/filters/bank.hpp"
#include "tests/support/sandbox.hpp"

namespace {

std::vector<double> normal_noise(std::size_t count) {
  std::mt19937_64 random(count);
  std::vector<double> values(count);
  for (double& value : values) value = std::normal_distribution()(random);
  return values;
}

TEST_CASE("a weighted sum has the bits of a plain loop in vectors of any width") {
  const std::vector<double> weights = normal_noise(35), x = normal_noise(300);
  for (const std::size_t stride : {1, 2, 3})
    for (const std::size_t count : {1, 3, 4, 15, 17, 33, 64, 150}) {
      const auto row = [&](std::size_t k) { return &x[stride * k]; };
      std::vector<double> plain(count), in_four(count), in_eight(count);
      for (std::size_t i = 0; i < count; ++i)
        for (std::size_t k = 0; k < weights.size(); ++k) plain[i] += weights[k] * row(k)[i];
      weigh_in<Lanes>(weights, row, {1, stride}, in_four.data(), count);
      weigh_in<EightLanes>(weights, row, {1, stride}, in_eight.data(), count);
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
    stage.run_in<Lanes>(parts(x), parts(in_four), stride);
    stage.run_in<EightLanes>(parts(x), parts(in_eight), stride);
    CHECK(in_four == in_eight);
    CHECK(std::ranges::count(in_four, 0) == 0);
  }
}

TEST_CASE("interleaved frames get the bits of a transform of each alone") {
  constexpr std::size_t frames = 29;
  for (const std::size_t size : {4, 7, 16, 30, 37, 50, 64, 250}) {
    std::vector<double> x = normal_noise(2 * size * frames), alone(x.size());
    const auto parts = [&](std::vector<double>& all, std::size_t f) {
      return Parts{&all[2 * f * size], &all[(2 * f + 1) * size]};
    };
    Transform transform(size);
    REQUIRE(transform.frames_at_once(frames) > 1);
    std::vector<Parts> each;
    for (std::size_t f = 0; f < frames; ++f) transform.compute(each.emplace_back(parts(x, f)), parts(alone, f));
    transform.compute_each(each, ComplexArray(size).parts());
    CHECK(x == alone);
  }
}

std::vector<Section> stable_sections(std::size_t count) {
  std::vector<Section> sections;
  for (const double x : normal_noise(count)) sections.push_back({0.5, x, 0.25, 0.1 * x, 0.3});
  return sections;
}

TEST_CASE("sections in lanes give the bits of one after the other") {
  for (std::size_t depth = 1; depth <= 17; ++depth) {
    std::vector<double> plain = normal_noise(600), in_lanes = plain;
    for (Section section : stable_sections(depth))
      for (double& x : plain) x = section.step(x);
    Cascade cascade(stable_sections(depth));
    double* next = in_lanes.data();
    for (const std::size_t count : {1, 16, 17, 566}) cascade.filter(std::exchange(next, next + count), count);
    CHECK(in_lanes == plain);
  }
}

TEST_CASE_TEMPLATE("a bank gives each slot the bits of a plain loop in vectors of any width", Vector, Lanes,
                   EightLanes) {
  constexpr std::size_t slots = 19, depth = 3, size = 70 * slots;
  const std::vector<Section> sections = stable_sections(slots * depth);
  std::vector<double> x = normal_noise(size), y(size);
  std::vector<std::uint8_t> has_x(size, 1), has_y(size, 1);
  has_x[5 * slots + 7] = has_x[69 * slots + 18] = 0;
  x[40 * slots + 14] = infinity;
  RqlBatch batch{};
  batch.values = y.data(), batch.valid = has_y.data();
  Bank<Vector>(sections, depth, slots)
      .run_tiles({batch, 0, size}, {RqlColumn{x.data(), has_x.data(), nullptr, 1}, 0, size});

  std::vector<Section> plain = sections;
  std::size_t different = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const bool exists = has_x[i] != 0 && x[i] != infinity;
    for (std::size_t k = 0; exists && k < depth; ++k) x[i] = plain[i % slots * depth + k].step(x[i]);
    different += exists != (has_y[i] != 0) || (exists && x[i] != y[i]) ? 1 : 0;
  }
  CHECK(different == 0);
}

} // namespace
