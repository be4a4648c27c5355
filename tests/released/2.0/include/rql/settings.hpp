// The settings of one call: the constant arguments that follow those of each row, and what the compiler knows there.
//
// The class of an aggregate, a recurrence or an operator may be constructed from them. A scalar function takes them in
// a lambda that returns the lambda for the rows:
//
//   RQL_FUNCTION(amplify, [](rql::Settings settings) {
//     return [gain = std::pow(10, settings.number(0) / 20)](double x) { return gain * x; };
//   })
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include <rql/axis.hpp>
#include <rql/facts.hpp>
#include <rql/function.hpp>
#include <rql/option.hpp>

namespace rql {
namespace detail {

/// Unwinds a constructor whose call is refused. It is no std::exception, so that an author's handlers let it by.
struct Refused {};

/// One call while it is prepared. All copies of a Settings share it.
struct Preparation {
  RqlCall& call;
  const RqlFunction& function;
  /// How many settings the author has shown an interest in. Any beyond them are refused.
  std::size_t wanted = 0;
  /// Whether anything has asked for the width, and so may depend on it.
  bool has_told_width = false;

  [[noreturn]] void refuse(std::size_t setting, std::string_view reason) const {
    call.refuse(&call, setting, to_abi(reason));
    throw Refused{};
  }

  [[noreturn]] void refuse_with_usage(std::size_t setting, std::string reason) const {
    if (function.arguments != nullptr) reason += format("\nwrite {}({})", function.name, function.arguments);
    refuse(setting, reason);
  }
};

template <class Class, class Window, class... Parameter>
class RowByRow;

} // namespace detail

/// Settings are numbered from 0. One that is missing, or of the wrong kind, makes the call a compile error, and so does
/// one that is never asked for. The object and its texts last only while the call is prepared.
class Settings {
public:
  explicit Settings(detail::Preparation& preparation) : preparation_(&preparation) {}

  /// How many the query gives.
  std::size_t size() const { return call().setting_count; }

  double number(std::size_t i) const {
    const RqlSetting& setting = at(i);
    if (setting.text.data != nullptr) refuse_kind(i, "a number");
    return setting.number;
  }
  double number(std::size_t i, double fallback) const { return is_given(i) ? number(i) : fallback; }

  std::int64_t whole(std::size_t i) const {
    const double value = number(i);
    if (is_duration(i))
      refuse(i, format("this setting is a count, not a duration\nthat time holds {} records", value * rate()));
    if (value != std::floor(value) || std::abs(value) > 0x1p53) refuse_kind(i, "a whole number of at most 15 digits");
    return static_cast<std::int64_t>(value);
  }
  std::int64_t whole(std::size_t i, std::int64_t fallback) const { return is_given(i) ? whole(i) : fallback; }

  /// Whether it was written as a duration, such as 10ms. Its number is then the seconds.
  bool is_duration(std::size_t i) const { return at(i).is_duration != 0; }

  /// An exact number, such as 1/3, 0.25 or 10ms.
  Fraction fraction(std::size_t i) const {
    const double value = number(i);
    if (const RqlSetting& exact = at(i); exact.denominator != 0) return {exact.numerator, exact.denominator};
    for (double scale = 1; scale <= 1e15 && std::abs(value * scale) < 1e15; scale *= 10)
      if (const double digits = std::round(value * scale); digits / scale == value)
        return {static_cast<std::int64_t>(digits), static_cast<std::int64_t>(scale)};
    refuse_kind(i, "an exact number, such as 1/3 or 0.25");
  }

  bool is_text(std::size_t i) const { return at(i).text.data != nullptr && call().lists[i].size == 0; }

  std::string_view text(std::size_t i) const {
    const RqlSetting& setting = at(i);
    if (!is_text(i)) refuse_kind(i, "a string in quotes");
    return detail::from_abi(setting.text);
  }
  std::string_view text(std::size_t i, std::string_view fallback) const { return is_given(i) ? text(i) : fallback; }

  /// A list such as [0.25, 0.5, 0.25], whose numbers are finite. A lone number counts as a list of one.
  std::span<const double> list(std::size_t i) const {
    if (is_text(i) || is_duration(i)) refuse_kind(i, "a list of numbers, such as [0.5, 0.5]");
    const RqlNumbers& list = call().lists[i];
    return list.size != 0 ? std::span(list.data, list.size) : std::span(&at(i).number, 1);
  }

  /// The seconds between the rows of the arguments.
  Fraction interval() const { return {call().interval_numerator, call().interval_denominator}; }
  /// The rows in a second.
  double rate() const { return (1 / interval()).to_double(); }
  /// The rows of an aggregate's window or block, the N of any other f(x : N), or else the slots of an operator's
  /// operand.
  std::int64_t width() const {
    preparation_->has_told_width = true;
    return call().width;
  }
  /// Whether an aggregate covers the blocks of EVERY, which do not overlap, instead of a sliding window.
  bool covers_blocks() const { return call().covers_blocks != 0; }

  /// The value of an option that the function declares with rql::option.
  template <class T>
  T option(std::string_view name) const {
    RqlValue value{};
    if (call().option(&call(), detail::to_abi(name), &value) != RQL_OK) throw detail::Refused{};
    if (const std::optional<T> found = detail::decode<T>(value)) return *found;
    refuse(
        format("'{}' reads an option '{}' that it does not declare with that type", preparation_->function.name, name));
  }

  /// Says that each instance will hold this much memory besides its own size, so that a plan that needs too much can be
  /// refused. The amounts add up.
  void will_hold(std::uint64_t bytes) const { call().instance_bytes += bytes; }

  /// Tells passes what this call computes: see <rql/facts.hpp>.
  void state(const Facts& facts) const {
    const RqlFacts stated = detail::facts_to_abi(facts);
    if (call().state(&call(), &stated) != RQL_OK) throw detail::Refused{};
  }

  /// Says that one object takes all the slots of a wide column, instead of a copy for each slot. Its member
  /// `start(std::size_t slots)` learns how many there are, and every Input, Output and Excerpt then has so many values
  /// for each row, side by side. It must have the batch form, which for a recurrence must be of std::optional.
  void takes_all_slots(std::uint64_t bytes_for_each = 0) const {
    call().slots = RQL_ANY_SLOTS;
    call().slot_bytes = bytes_for_each;
  }
  /// The same for just so many slots, which it may then treat differently. Only a pass over columns can call it.
  void takes_slots(std::int64_t count) const { call().slots = count; }
  /// Says that an aggregate with the member 'take' has so many results for each slot. A row of its Output has the first
  /// of every slot, then the second of every slot, and so on. Only a pass over columns can call it.
  void gives_results(std::int64_t count) const { call().results = count; }
  /// Says that an aggregate with the member 'take' can end its last block after fewer rows than its width.
  void may_end_early() const { call().ends_early = 1; }
  /// Says that a row of NULLs counts for nothing, although the class could see it. A recurrence gives NULL for it, and
  /// a block's result depends neither on such rows nor on width(). The gaps of a sparse stream are then left out.
  void skips_nulls() const { call().skips_nulls = 1; }

  /// For an operator that gives its number of slots: what those of its operand stand for, if anything.
  std::optional<SlotAxis> operand_axis() const { return detail::axis_from_abi(call().operand_axis); }
  /// Says what the slots of such an operator stand for. If it has a channel for each channel of its operand, or for
  /// each slot of one without an axis, they keep their names.
  void state_axis(const SlotAxis& axis) const {
    const detail::AxisForAbi stated(axis);
    if (call().state_axis(&call(), &stated) != RQL_OK) throw detail::Refused{};
  }
  /// Gives each of its slots a name, by which the SELECT list may read it.
  void name_slots(const std::vector<std::string>& names) const {
    std::vector<RqlText> texts;
    for (const std::string& name : names) texts.push_back(detail::to_abi(name));
    if (call().name_slots(&call(), texts.data(), texts.size()) != RQL_OK) throw detail::Refused{};
  }

  /// Makes the call a compile error at one setting. Any lines of `reason` after the first are shown as advice.
  [[noreturn]] void refuse(std::size_t i, std::string_view reason) const { preparation_->refuse(i, reason); }
  /// The same, at the call as a whole.
  [[noreturn]] void refuse(std::string_view reason) const { refuse(std::numeric_limits<std::size_t>::max(), reason); }

private:
  template <class Class, class Window, class... Parameter>
  friend class detail::RowByRow;

  RqlCall& call() const { return preparation_->call; }

  bool is_given(std::size_t i) const {
    preparation_->wanted = std::max(preparation_->wanted, i + 1);
    return i < size();
  }

  const RqlSetting& at(std::size_t i) const {
    if (!is_given(i))
      preparation_->refuse_with_usage(i, format("too few arguments for '{}'", preparation_->function.name));
    return call().settings[i];
  }

  [[noreturn]] void refuse_kind(std::size_t i, std::string_view kind) const {
    preparation_->refuse_with_usage(i, format("this setting of '{}' must be {}", preparation_->function.name, kind));
  }

  detail::Preparation* preparation_;
};

namespace detail {

/// Gives an overload its life cycle. `make(Settings, RqlCall&)` returns the prototype of a call, and each instance is a
/// copy of that, on which the kernel calls `run(RqlBatch&)`.
template <class Make>
RqlOverload* with_life_cycle(RqlOverload described, const RqlFunction& function, Make make) {
  using Instance = std::invoke_result_t<const Make&, Settings, RqlCall&>;
  struct State {
    Make make;
    const RqlFunction& function;
  };
  described.state = new State{std::move(make), function};
  described.prepare = [](const RqlOverload* self, RqlCall* call, void** prototype) {
    const auto& state = *static_cast<const State*>(self->state);
    const auto attempt = [&]() -> RqlStatus {
      try {
        Preparation preparation{*call, state.function};
        call->instance_bytes += sizeof(Instance);
        Instance made = state.make(Settings(preparation), *call);
        if (call->setting_count > preparation.wanted)
          preparation.refuse_with_usage(preparation.wanted, format("too many arguments for '{}'", state.function.name));
        *prototype = new Instance(std::move(made));
        return RQL_OK;
      } catch (const Refused&) {
        return RQL_STOP;
      }
    };
    return guarded(attempt, [&](const char* reason) {
      return call->refuse(call, call->setting_count, to_abi(format("'{}' failed: {}", state.function.name, reason)));
    });
  };
  described.start = [](const void* prototype) {
    return guarded([&]() -> void* { return new Instance(*static_cast<const Instance*>(prototype)); },
                   [](const char*) -> void* { return nullptr; });
  };
  described.kernel = [](const RqlOverload*, RqlBatch* batch) {
    return reporting_to(*batch, [&] { static_cast<Instance*>(batch->instance)->run(*batch); });
  };
  described.finish = described.discard = [](void* instance) { delete static_cast<Instance*>(instance); };
  return new RqlOverload(described);
}

template <class Lambda>
struct Scalar<Signature<Lambda, Settings>> {
  using Types = decltype(signature_of(std::declval<Lambda>()));

  struct Instance {
    Lambda lambda;
    void run(RqlBatch& batch) const { run_lambda<Types>(batch, lambda); }
  };

  template <class Factory>
  static RqlOverload* overload(Factory factory, const RqlFunction& function) {
    return with_life_cycle(Types::described(), function,
                           [=](Settings settings, RqlCall&) { return Instance{factory(settings)}; });
  }
};

} // namespace detail
} // namespace rql
