// A recurrence of one number that takes all the slots of a wide column, with a copy of its state for each. That saves
// transposing them, and the slots of a row do not wait for each other.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include <rql/recurrence.hpp>

/// `Class::step` takes a T, or a std::optional of one if it wants to see NULLs.
template <class Class, class Result, class T>
class EachSlot {
public:
  explicit EachSlot(rql::Settings settings) : states_{made(settings)} {
    settings.takes_all_slots(sizeof(Class));
    if (!sees_nulls) settings.skips_nulls();
  }

  void start(std::size_t slots) { states_.resize(slots, Class(states_[0])); }

  /// Nothing here can use vectors, so it is compiled only once.
  [[gnu::noinline, gnu::flatten]] void step(rql::Output<std::optional<Result>> out, rql::Input<std::optional<T>> in) {
    if (states_.size() == 1) {
      // A copy can stay in registers.
      Class state = states_[0];
      for (std::size_t i = 0; i < in.size(); ++i) step_one(state, out, in, i);
      states_[0] = state;
      return;
    }
    const std::span states(states_);
    for (std::size_t i = 0; i < in.size();)
      for (Class& state : states) step_one(state, out, in, i++);
  }

private:
  static constexpr bool sees_nulls = requires(Class state, std::optional<T> x) { state.step(x); };

  static Class made(rql::Settings settings) {
    if constexpr (std::is_default_constructible_v<Class>) {
      return Class();
    } else {
      return Class(settings);
    }
  }

  static void step_one(Class& state, const rql::Output<std::optional<Result>>& out,
                       const rql::Input<std::optional<T>>& in, std::size_t i) {
    std::optional<Result> result;
    if constexpr (sees_nulls) {
      result = state.step(in[i]);
    } else if (in.valid() == nullptr || in.valid()[i] != 0) {
      result = state.step(in.data()[i]);
    }
    result ? void(out.data()[i] = *result) : out.set(i, std::nullopt);
  }

  std::vector<Class> states_;
};
