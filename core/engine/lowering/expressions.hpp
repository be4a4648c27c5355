// The expressions of one stream, as columns: one for each operation.
#pragma once

#include <unordered_map>

#include "core/engine/lowering/inputs.hpp"

namespace rql::engine {

/// Fewer like slots than this are quicker as columns of their own.
inline constexpr std::int64_t least_wide = 16;

/// Neighbouring fields that do the same work on neighbouring slots, as those of `f(a[_])` do, are lowered once, to wide
/// columns.
///
/// Under EVERY an expression has two rates. It is worked out for every input record, up to where it meets an aggregate
/// over a block; from there on, and at the latest when it is whole, it has one value for each block.
class Expressions {
public:
  Expressions(Lowering& lowering, plan::NodeId stream, Input input)
      : lowering_(lowering), plan_(lowering.streams), builder_(lowering.builder), stream_(stream),
        input_(std::move(input)) {}

  /// An item is a field or a rule. This lowers the first, and as many more as are like it, at the stream's own rate.
  Slots lower(std::span<const plan::NodeId> items);
  /// Lowers some of the like fields that a node stands for, from the one numbered `first` on. As for lower(), the count
  /// of the result says how many.
  Slots lower_like_fields(plan::NodeId field, std::int64_t first);

private:
  struct Term {
    Slots slots;
    /// The first index at which it exists.
    std::int64_t first;
    bool is_by_block = false;
    /// Whether it is sure to be NULL wherever the input has no record.
    bool has_gaps = false;
  };

  /// One node of the first expression, and how its counterparts in the others differ from it.
  struct Step {
    plan::NodeId node;
    /// Of a slot: whether each expression reads the next one.
    bool advances = false;
    /// Of a constant that differs between the expressions: its node in each of them.
    std::vector<plan::NodeId> constants = {};
    /// Of the first step of an ACROSS: the place of its call.
    std::size_t across = 0;
    /// Whether it lies within an ACROSS, where it must be the same in all the expressions.
    bool is_fixed = false;
    /// Of an advancing slot in like fields: how many of them have been lowered already. It is added to the slot.
    std::int64_t offset = 0;
  };

  void list_nodes(plan::NodeId item, std::vector<plan::NodeId>& nodes) const;
  void list_steps(plan::NodeId item);
  Slots lower_steps(std::int64_t width);
  std::int64_t count_like_items(std::span<const plan::NodeId> items);
  bool is_like(const Step& step, plan::NodeId other, std::int64_t distance) const;

  Slots slot_of_helper(plan::NodeId slot);
  Term evaluate(const Step& step, std::int64_t width, std::span<const Term> operands);
  Term combine(plan::NodeId node, std::span<const Term> operands);
  Slots look_ahead(plan::NodeId call, std::vector<Slots> arguments, Shape shape, const Term& input);
  std::int64_t results_of(plan::NodeId call) const;
  Slots result_of(plan::NodeId node, plan::NodeId operation, Shape shape, std::int64_t width);

  void set_rate(bool is_by_block) {
    builder_.interval = is_by_block ? lowering_.timetable[input_.stream()].interval : input_.interval();
  }

  // blocks.cpp
  bool has_clause(Key key) const { return input_.blocks() != plan::NodeId::none && plan_.has(input_.blocks(), key); }
  bool has_even_blocks() const;
  bool ends_anywhere() const { return has_clause(Key::runs) || has_clause(Key::whole); }
  Term gather(plan::NodeId call, std::span<const Slots> arguments, Term result, bool may_skip_gaps);
  Term by_block(const Term& term);
  Term at_block_ends(const Term& term);

  // across.cpp
  void mark_acrosses();
  const Term* lowered_across(plan::NodeId call) const;
  Term across(plan::NodeId call, std::span<const Term> operands);
  Slots range(plan::NodeId node);
  Slots positions(plan::NodeId node);

  Lowering& lowering_;
  const plan::Plan& plan_;
  Builder& builder_;
  plan::NodeId stream_;
  Input input_;
  /// Each comes after its operands.
  std::vector<Step> steps_;
  std::vector<plan::NodeId> nodes_;
  /// The ACROSS calls that have been lowered, by their hashes. Each of a thousand fields may hold the same one.
  std::unordered_multimap<std::uint64_t, std::pair<plan::NodeId, Term>> acrosses_;
};

} // namespace rql::engine
