// Seeded choices that come out the same with every standard library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace rql::check {

class Dice {
public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(next() % (most - least + 1));
  }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[next() % choices.size()];
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[next() % choices.size()];
  }

private:
  /// SplitMix64.
  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }

  std::uint64_t state_;
};

} // namespace rql::check
