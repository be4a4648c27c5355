// The one definition of each stream operator: its interval, the records that it reads, and how its slots are laid out.
// The verifier and the engine ask it, and passes do through the host's table.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "core/plan/plan.hpp"
#include "core/plan/reach.hpp"

namespace rql::plan {

/// The numbers of the kinds fix their roles.
constexpr bool is_from(Kind kind) { return kind >= Kind::read && kind < Kind::star; }
constexpr bool is_expression(Kind kind) { return kind >= Kind::star; }

/// How the slots of an operator's record come from those of its operands.
enum class Arrangement {
  kept,       ///< Slot k is the operand's slot k.
  joined,     ///< The left operand's slots, and then the right one's.
  alternated, ///< Slot k is slot k of each operand in turn.
  slid,       ///< A window over the operand's records laid end to end.
  folded,     ///< One slot: an aggregate of all the operand's.
  mapped,     ///< A plugin computes slot k from the operand's slot k.
  combined,   ///< A plugin computes each slot from all the operand's.
};

/// Neighbouring slots of a record.
struct Slots {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// All that an operator needs to know of its operands. A question about slots needs only their widths.
struct Operands {
  std::array<std::int64_t, 2> widths{};
  std::array<Fraction, 2> intervals{};
};

/// Which records of an operand a stream reads, and so when its own can exist.
struct Dependence {
  Reach reach;
  /// The phase of the oldest record that must exist. If it is later than `reach.oldest_phase`, a record near the start
  /// does without the ones between.
  std::int64_t needed_phase = reach.oldest_phase;
  /// The same for the newest. A record does without the later ones only once the operand has ended for good.
  std::int64_t last_needed_phase = reach.newest_phase;

  /// The oldest record that record n cannot do without.
  std::int64_t needed(std::int64_t n) const { return Reach{reach.ratio, needed_phase, 0, reach.offset}.oldest(n); }
  /// The least tail with which no record is emitted before one that it reads.
  Wide least_tail(std::int64_t operand_tail) const;
};

/// A node of a FROM expression. A plain `read` counts as an operator, whose operand is the stream that it names.
class Operator {
public:
  /// Throws std::invalid_argument for any other kind of node.
  Operator(const Plan& plan, NodeId node);

  NodeId node() const { return node_; }
  /// How many streams it takes. They are its first operands, and any others are settings.
  std::size_t arity() const;
  std::span<const NodeId> settings() const;

  Arrangement arrangement() const;
  std::int64_t width(const Operands& operands) const;
  /// The slots of one operand from which a slot may come, in one record or another.
  Slots source(std::int64_t slot, std::size_t side, const Operands& operands) const;

  /// 0 if there is none: a de-interleave would remove too much, or a plugin's operator has not been prepared.
  Fraction interval(const Operands& operands) const;
  /// Needs it to have an interval. If this is a stream's whole FROM, the calls in that stream's list count too.
  Dependence dependence(std::size_t side, const Operands& operands) const;

  /// What listings and the names of substrates call it, as in "STREAM_HASH".
  std::string_view token() const;
  /// How a query writes it, without its operands, as in "@(1,25)". Empty for a `read`.
  std::string notation() const;

  struct Definition;

private:
  const Plan& plan_;
  NodeId node_;
  const Definition& definition_;
};

/// What listings call a reducer, as in "STREAM_SUM".
std::string_view token_of(Aggregate reducer);

} // namespace rql::plan
