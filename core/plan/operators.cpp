// Each operator is one Definition below. A member that it leaves out is that of a plain read.
//
// All index maps have one form. Let the operator's interval be p/q times an operand's, in lowest terms. Record n then
// reads that operand's records from floor((n p + oldest) / q) to floor((n p + newest) / q), and only the two phases
// `oldest` and `newest` differ between operators. For instance `a-r` takes record ceil(n p / q), which is
// floor((n p + q - 1) / q), so both of its phases are q - 1.
#include "core/plan/operators.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "core/plan/streams.hpp"
#include "core/plan/value_text.hpp"

namespace rql::plan {

/// An operator where it stands.
struct Use {
  const Plan& plan;
  NodeId node;
  const Operands& operands;

  std::int64_t number(Key key) const { return plan.integer(node, key); }
  Fraction stated_interval() const { return plan.fraction(node, Key::interval); }
  Fraction duration() const { return plan.fraction(node, Key::duration); }
  Fraction interval(std::size_t side = 0) const { return operands.intervals[side]; }
};

namespace {

/// What the aggregates in a stream's list read, besides the input record at which the list is evaluated.
struct History {
  /// How far back its windows reach, in the units of the phases.
  std::int64_t earlier = 0;
  bool covers_block = false;
};

History history_of(const Use& use, Ratio ratio) {
  const Plan& plan = use.plan;
  const NodeId stream = plan.owner(use.node);
  History history;
  if (stream == NodeId::none || plan.parent(use.node) != stream) return history;
  const std::span<const NodeId> groups = window_groups(plan, stream);
  for (const NodeId group : groups)
    history.earlier = std::max(history.earlier, saturated(Wide{plan.integer(group, Key::rows) - 1} * ratio.result));
  if (!plan.has_any(Kind::aggregate_call)) return history;

  // A window over values that have windows of their own reaches back by the sum of the two. Around the aggregate of a
  // block, its rows are blocks.
  std::vector<History> stack;
  std::vector<History> of_groups;
  const auto add = [](History& to, const History& more) {
    to = {std::max(to.earlier, more.earlier), to.covers_block || more.covers_block};
  };
  const auto measure = [&](NodeId holder) {
    plan.for_each(holder, [&](NodeId node) {
      History own;
      for (std::size_t left = plan.operands(node).size(); left > 0; --left, stack.pop_back()) add(own, stack.back());
      const Kind kind = plan.kind(node);
      if ((kind == Kind::aggregate_call && !plan.has(node, Key::latest)) || kind == Kind::window_group)
        own.earlier = saturated(own.earlier + Wide{plan.integer(node, Key::rows, 1) - 1} *
                                                  (own.covers_block ? ratio.operand : ratio.result));
      if (const auto group = static_cast<std::size_t>(plan.integer(node, Key::group));
          kind == Kind::window_result && group < of_groups.size())
        own = of_groups[group];
      own.covers_block |= kind == Kind::aggregate_call && !plan.has(node, Key::rows);
      stack.push_back(own);
    });
    add(history, stack.back());
    return stack.back();
  };
  for (const NodeId group : groups) of_groups.push_back(measure(group));
  for (const NodeId field : fields(plan, stream)) {
    measure(field);
    // Without windows there is nothing more to learn, and a spectrum has very many fields.
    if (history.covers_block && !plan.may_have(Key::rows)) break;
  }
  return history;
}

/// How far the calls that are cut short at the ends of their input widen a reach, in the units of its phases.
struct Margins {
  Wide behind = 0;
  Wide ahead = 0;
  /// Whether the expression has a value for each block of EVERY, rather than for each input record.
  bool is_by_block = false;

  void cover(const Margins& other) {
    *this = {std::max(behind, other.behind), std::max(ahead, other.ahead), is_by_block || other.is_by_block};
  }
};

Margins margins_of(const Plan& plan, NodeId from, Ratio ratio) {
  const NodeId stream = plan.owner(from);
  Margins all;
  if (stream == NodeId::none || plan.parent(from) != stream) return all;
  if (!plan.may_have(Key::earliest) && !plan.may_have(Key::latest)) return all;

  const std::int64_t input_record = plan.kind(from) == Kind::every ? ratio.result : ratio.operand;
  std::vector<Margins> stack;
  std::vector<Margins> of_groups;
  const auto measure = [&](NodeId holder) {
    plan.for_each(holder, [&](NodeId node) {
      Margins margins;
      for (std::size_t left = plan.operands(node).size(); left > 0; --left, stack.pop_back())
        margins.cover(stack.back());
      const Kind kind = plan.kind(node);
      if (kind == Kind::aggregate_call || kind == Kind::recurrence_call) {
        const Wide record = margins.is_by_block ? ratio.operand : input_record;
        margins.behind -= std::min<std::int64_t>(plan.integer(node, Key::earliest), 0) * record;
        margins.ahead += std::max<std::int64_t>(plan.integer(node, Key::latest), 0) * record;
        margins.is_by_block |= kind == Kind::aggregate_call && !plan.has(node, Key::rows);
      } else if (kind == Kind::window_result) {
        if (const auto group = static_cast<std::size_t>(plan.integer(node, Key::group)); group < of_groups.size())
          margins = of_groups[group];
      }
      stack.push_back(margins);
    });
    all.cover(stack.back());
    return stack.back();
  };
  for (const NodeId group : window_groups(plan, stream)) of_groups.push_back(measure(group));
  for (const NodeId field : fields(plan, stream)) measure(field);
  return all;
}

Dependence one_record(Ratio ratio, std::int64_t phase) { return {{ratio, phase, phase}}; }

Fraction interval_without_part(const Use& use) {
  return use.stated_interval() > use.interval() ? 1 / (1 / use.interval() - 1 / use.stated_interval()) : Fraction();
}

} // namespace

struct Operator::Definition {
  std::string_view token;
  std::string (*notation)(const Use&);
  std::size_t arity = 1;
  Arrangement arrangement = Arrangement::kept;
  Fraction (*interval)(const Use&) = [](const Use& use) { return use.interval(); };
  Dependence (*dependence)(const Use&, std::size_t side, Ratio ratio) = [](const Use&, std::size_t, Ratio ratio) {
    return one_record(ratio, 0);
  };
};

namespace {

using Definition = Operator::Definition;

constexpr Definition plain_read{
    .token = "PUSH_STREAM",
    .notation = [](const Use&) { return std::string(); },
    .dependence = [](const Use& use, std::size_t,
                     Ratio ratio) { return Dependence{{ratio, -history_of(use, ratio).earlier}}; },
};

constexpr Definition join{
    .token = "STREAM_ADD",
    .notation = [](const Use&) { return std::string("+"); },
    .arity = 2,
    .arrangement = Arrangement::joined,
    .interval = [](const Use& use) { return std::min(use.interval(0), use.interval(1)); },
};

constexpr Definition interleave{
    .token = "STREAM_HASH",
    .notation = [](const Use&) { return std::string("#"); },
    .arity = 2,
    .arrangement = Arrangement::alternated,
    .interval = [](const Use& use) { return 1 / (1 / use.interval(0) + 1 / use.interval(1)); },
    .dependence =
        [](const Use&, std::size_t side, Ratio ratio) {
          const Ratio left = side == 0 ? ratio : Ratio{ratio.result - ratio.operand, ratio.result};
          return Dependence{interleave_reach(left, side)};
        },
};

constexpr Definition shift{
    .token = "STREAM_TIMEMOVE",
    .notation = [](const Use& use) { return fmt::format(">{}", use.number(Key::distance)); },
    .dependence = [](const Use& use, std::size_t, Ratio) { return Dependence{{.offset = -use.number(Key::distance)}}; },
};

constexpr Definition decimate{
    .token = "STREAM_SUBTRACT",
    .notation = [](const Use& use) { return "-" + use.stated_interval().to_string(); },
    .interval = [](const Use& use) { return use.stated_interval(); },
    .dependence = [](const Use&, std::size_t, Ratio ratio) { return one_record(ratio, ratio.result - 1); },
};

constexpr Definition deinterleave_left{
    .token = "STREAM_DEHASH_DIV",
    .notation = [](const Use& use) { return "&" + use.stated_interval().to_string(); },
    .interval = interval_without_part,
    .dependence = [](const Use&, std::size_t, Ratio ratio) { return one_record(ratio, ratio.operand - 1); },
};

constexpr Definition deinterleave_right{
    .token = "STREAM_DEHASH_MOD",
    .notation = [](const Use& use) { return "%" + use.stated_interval().to_string(); },
    .interval = interval_without_part,
};

constexpr Definition slide{
    .token = "STREAM_AGSE",
    .notation = [](const Use& use) { return fmt::format("@({},{})", use.number(Key::step), use.number(Key::length)); },
    .arrangement = Arrangement::slid,
    .interval = [](const Use& use) { return use.interval() * use.number(Key::step) / use.operands.widths[0]; },
    // It counts in slots, so its ratio is not reduced.
    .dependence =
        [](const Use& use, std::size_t, Ratio) {
          return Dependence{{{use.number(Key::step), use.operands.widths[0]}, 1 - std::abs(use.number(Key::length))}};
        },
};

constexpr Definition reduce{
    .token = {}, // Each reducer has its own.
    .notation = [](const Use& use) { return std::string(name_of(static_cast<Aggregate>(use.number(Key::aggregate)))); },
    .arrangement = Arrangement::folded,
};

/// Block n has the records in [n p / q, (n + 1) p / q). It may state a duration, which a pass turns into a step if q
/// is 1.
constexpr Definition every{
    .token = "STREAM_EVERY",
    .notation =
        [](const Use& use) {
          return (use.number(Key::step) > 0 ? fmt::format("EVERY {}", use.number(Key::step))
                                            : fmt::format("EVERY {} s", use.duration().to_string())) +
                 (use.plan.has(use.node, Key::partial) ? " PARTIAL" : "");
        },
    .interval =
        [](const Use& use) {
          return use.number(Key::step) > 0 ? use.interval() * use.number(Key::step) : use.duration();
        },
    .dependence =
        [](const Use& use, std::size_t, Ratio ratio) {
          const History history = history_of(use, ratio);
          const std::int64_t first = ratio.result - 1;
          const std::int64_t last = ratio.operand - 1;
          const std::int64_t needed = last - history.earlier;
          return Dependence{{ratio, history.covers_block ? first - history.earlier : needed, last},
                            needed,
                            use.plan.has(use.node, Key::partial) ? first : last};
        },
};

/// Only the next record, or the end of the input, shows that a block has ended. How far back it began is not bounded,
/// so like a recurrence it is no part of the reach.
Dependence up_to_next_record(const Use& use, std::size_t side, Ratio ratio) {
  const std::int64_t oldest = side == 0 ? -history_of(use, ratio).earlier : 0;
  return {{ratio, oldest, 1}, oldest, 0};
}

constexpr Definition every_run{
    .token = "STREAM_WHILE",
    .notation = [](const Use&) { return std::string("WHILE"); },
    .arity = 2,
    .dependence = up_to_next_record,
};

constexpr Definition every_all{
    .token = "STREAM_EVERY_ALL",
    .notation = [](const Use&) { return std::string("EVERY ALL"); },
    .dependence = up_to_next_record,
};

constexpr Definition where{
    .token = "STREAM_WHERE",
    .notation = [](const Use&) { return std::string("WHERE"); },
    .arity = 2,
};

/// The record that it repeats is there before the run begins. So its reach into that operand is empty, and lies where
/// it bears on neither origin nor tail.
constexpr Definition repeat{
    .token = "STREAM_REPEAT",
    .notation = [](const Use&) { return std::string("repeat"); },
    .arity = 2,
    .interval = [](const Use& use) { return use.interval(1); },
    .dependence =
        [](const Use&, std::size_t side, Ratio) {
          const std::int64_t far = side == 0 ? std::int64_t{1} << 61 : 0;
          return Dependence{{{}, far, -far}};
        },
};

/// A plugin's operator has declared its facts, which stand on the node.
constexpr Definition operator_call{
    .token = "STREAM_CALL",
    .notation =
        [](const Use& use) {
          std::vector<std::string> settings;
          for (const NodeId setting : Operator(use.plan, use.node).settings())
            settings.push_back(value_text(use.plan.get(setting, Key::value)));
          return fmt::format("{}({})", name(use.plan, use.node), fmt::join(settings, ","));
        },
    .arrangement = Arrangement::mapped,
    .interval = [](const Use& use) { return use.stated_interval(); },
    .dependence =
        [](const Use& use, std::size_t, Ratio ratio) {
          const std::int64_t oldest = use.number(Key::oldest);
          const std::int64_t newest = use.number(Key::newest);
          return Dependence{{ratio, oldest, newest},
                            use.plan.has(use.node, Key::pads) ? 0 : oldest,
                            use.plan.has(use.node, Key::reaches_end) ? 0 : newest};
        },
};

const Definition& definition_of(const Plan& plan, NodeId node) {
  const Kind kind = plan.kind(node);
  switch (kind) {
  case Kind::read: return plain_read;
  case Kind::join: return join;
  case Kind::interleave: return interleave;
  case Kind::shift: return shift;
  case Kind::decimate: return decimate;
  case Kind::deinterleave_left: return deinterleave_left;
  case Kind::deinterleave_right: return deinterleave_right;
  case Kind::slide: return slide;
  case Kind::reduce: return reduce;
  case Kind::every: return plan.has(node, Key::runs) ? every_run : plan.has(node, Key::whole) ? every_all : every;
  case Kind::where: return where;
  case Kind::repeat: return repeat;
  case Kind::operator_call: return operator_call;
  default: throw std::invalid_argument(fmt::format("a '{}' node is no stream operator", name_of(kind)));
  }
}

constexpr Operands no_operands;

} // namespace

Wide Dependence::least_tail(std::int64_t operand_tail) const {
  // The longest wait is that of a record for which the division in the index map leaves no remainder.
  const Wide wait = reach.newest_phase + Wide{1 + operand_tail + reach.offset} * reach.ratio.result;
  return std::max<Wide>(0, floor_quotient(wait - 1, reach.ratio.operand));
}

Operator::Operator(const Plan& plan, NodeId node) : plan_(plan), node_(node), definition_(definition_of(plan, node)) {}

std::size_t Operator::arity() const { return definition_.arity; }

std::span<const NodeId> Operator::settings() const {
  const std::span<const NodeId> operands = plan_.operands(node_);
  return operands.subspan(std::min(arity(), operands.size()));
}

Arrangement Operator::arrangement() const {
  const bool has_own_slots = definition_.arrangement == Arrangement::mapped && plan_.has(node_, Key::count);
  return has_own_slots ? Arrangement::combined : definition_.arrangement;
}

std::int64_t Operator::width(const Operands& operands) const {
  // A pass may ask before the verifier has seen these numbers.
  const auto number = [this](Key key) -> std::int64_t { return static_cast<std::int32_t>(plan_.integer(node_, key)); };
  switch (arrangement()) {
  case Arrangement::kept:
  case Arrangement::alternated:
  case Arrangement::mapped: return operands.widths[0];
  case Arrangement::joined: return operands.widths[0] + operands.widths[1];
  case Arrangement::slid: return std::abs(number(Key::length));
  case Arrangement::folded: return 1;
  case Arrangement::combined: return number(Key::count);
  }
  __builtin_unreachable();
}

Slots Operator::source(std::int64_t slot, std::size_t side, const Operands& operands) const {
  const std::int64_t width = operands.widths[side];
  const auto only = [width](std::int64_t one) { return one >= 0 && one < width ? Slots{one, 1} : Slots{}; };
  switch (arrangement()) {
  case Arrangement::kept:
  case Arrangement::alternated:
  case Arrangement::mapped: return only(slot);
  case Arrangement::joined: return only(side == 0 ? slot : slot - operands.widths[0]);
  case Arrangement::slid: {
    if (width == 0 || plan_.integer(node_, Key::step) % width != 0) return {0, width};
    const std::int64_t length = plan_.integer(node_, Key::length);
    const std::int64_t position = length > 0 ? -slot : length + 1 + slot;
    return only((position % width + width) % width);
  }
  case Arrangement::folded:
  case Arrangement::combined: return {0, width};
  }
  __builtin_unreachable();
}

Fraction Operator::interval(const Operands& operands) const {
  for (std::size_t side = 0; side < arity(); ++side)
    if (operands.intervals[side] <= 0 || operands.widths[side] <= 0) return {};
  return definition_.interval({plan_, node_, operands});
}

Dependence Operator::dependence(std::size_t side, const Operands& operands) const {
  const Fraction own = interval(operands);
  if (own <= 0 || !own.is_small()) throw std::invalid_argument("an operator has no reach until it has an interval");
  const Fraction ratio = own / operands.intervals[side];
  Dependence found = definition_.dependence(
      {plan_, node_, operands}, side,
      {static_cast<std::int64_t>(ratio.numerator()), static_cast<std::int64_t>(ratio.denominator())});

  // A margin that this limit cuts is refused for its tail or its memory.
  constexpr Wide widest = Wide{1} << 61;
  const Margins margins = margins_of(plan_, node_, found.reach.ratio);
  found.reach.oldest_phase -= static_cast<std::int64_t>(std::min(margins.behind, widest));
  found.reach.newest_phase += static_cast<std::int64_t>(std::min(margins.ahead, widest));
  return found;
}

std::string_view Operator::token() const {
  return definition_.token.empty() ? token_of(static_cast<Aggregate>(plan_.integer(node_, Key::aggregate)))
                                   : definition_.token;
}

std::string Operator::notation() const { return definition_.notation({plan_, node_, no_operands}); }

std::string_view token_of(Aggregate reducer) {
  return reducer == Aggregate::min   ? "STREAM_MIN"
         : reducer == Aggregate::max ? "STREAM_MAX"
         : reducer == Aggregate::avg ? "STREAM_AVG"
                                     : "STREAM_SUM";
}

} // namespace rql::plan
