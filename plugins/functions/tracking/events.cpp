// rising, holdoff and latch: recurrences that turn conditions into events and states. Any number but 0 is true.
#include "../common/each_slot.hpp"

namespace {

template <class Condition>
struct RisingEdge {
  std::int32_t step(Condition c) {
    const bool is_true = c != 0;
    return is_true > std::exchange(was_true, is_true);
  }

  bool was_true = false;
};

template <class Condition>
struct DeadTime {
  explicit DeadTime(rql::Settings settings) : width(settings.width()), since_last(width) {}

  /// Time passes during a NULL too.
  std::optional<std::int32_t> step(std::optional<Condition> c) {
    ++since_last;
    if (!c) return std::nullopt;
    if (since_last <= width || *c == 0) return 0;
    since_last = 0;
    return 1;
  }

  std::int64_t width;
  std::int64_t since_last;
};

template <class Condition>
using Rising = EachSlot<RisingEdge<Condition>, std::int32_t, Condition>;
template <class Condition>
using Holdoff = EachSlot<DeadTime<Condition>, std::int32_t, Condition>;

template <class Condition>
struct Latch {
  using Conditions = rql::Input<std::optional<Condition>>;

  explicit Latch(rql::Settings settings) { settings.takes_all_slots(sizeof(std::int32_t)); }

  void start(std::size_t slots) { states.resize(slots); }

  /// The first loop runs in vectors. The second has no branch, which noise around a threshold would make unpredictable.
  void step(rql::Output<std::int32_t> out, Conditions on, Conditions off) {
    constexpr std::int32_t sets = 1, keeps = 2;
    std::int32_t* const rows = out.data();
    for (std::size_t i = 0; i < out.size(); ++i)
      rows[i] = (on[i].value_or(0) != 0 ? sets : 0) | (off[i].value_or(0) == 0 ? keeps : 0);
    const auto next = [](std::int32_t state, std::int32_t row) { return (row & sets) | (state & (row >> 1)); };
    const std::size_t slots = states.size();
    std::int32_t state = states[0];
    for (std::size_t i = 0; i < out.size() && slots == 1; ++i) rows[i] = state = next(state, rows[i]);
    for (std::size_t i = 0; i < out.size() && slots > 1; i += slots)
      for (std::size_t slot = 0; slot < slots; ++slot)
        rows[i + slot] = states[slot] = next(states[slot], rows[i + slot]);
    if (slots == 1) states[0] = state;
  }

  std::vector<std::int32_t> states;
};

} // namespace

RQL_RECURRENCE(rising, Rising<std::int32_t>, rql::overloads<Rising<double>>(), rql::arguments("c"),
               rql::summary("1 if c is true and was not true before, otherwise 0."))

RQL_RECURRENCE(holdoff, Holdoff<std::int32_t>, rql::overloads<Holdoff<double>>(), rql::takes_width(),
               rql::arguments("c : w"),
               rql::summary("1 if c is true and its own last 1 was more than w records ago, otherwise 0."))

RQL_RECURRENCE(latch, Latch<std::int32_t>, rql::overloads<Latch<double>>(), rql::arguments("on, off"),
               rql::summary("1 from when on is true until off is true and on is not, otherwise 0."))
