// The expressions of one stream, as columns.
#pragma once

#include <functional>
#include <optional>

#include "core/engine/lowering/calls.hpp"
#include "core/engine/lowering/sampling.hpp"

namespace rql::engine {

/// Under EVERY an expression has two rates. It is worked out for every input record, up to where it meets an aggregate
/// over a block; from there on, and at the latest when it is whole, it has one value for each block.
class Expressions {
public:
  /// What a stream's expressions read.
  struct Scope {
    plan::NodeId stream;
    /// Of the input record: its interval, and the first index at which it exists.
    Calls::Rows input;
    /// The input records for each of the stream's own.
    std::int64_t step;
    /// The column of an input_slot or an output_slot.
    std::function<View(plan::NodeId)> slot;
  };

  Expressions(const plan::Plan& plan, Graph& graph, Sampler& sampler, Calls& calls, Scope scope);

  /// At the stream's own rate.
  View lower(plan::NodeId top);

private:
  struct Term {
    View view;
    /// The first index at which it exists.
    std::int64_t first;
    bool is_by_block = false;
  };

  Term term_of(plan::NodeId top);
  Term evaluate(plan::NodeId node, std::span<const Term> operands);
  Term combine(plan::NodeId node, std::span<const Term> operands);
  Term aggregate(plan::NodeId node, std::span<const View> arguments, std::int64_t first);
  Term by_block(const Term& term);
  void set_rate(bool is_by_block);

  const plan::Plan& plan_;
  Graph& graph_;
  Sampler& sampler_;
  Calls& calls_;
  Scope scope_;
  /// The arguments of the stream's window groups, each once it is first needed.
  std::vector<std::optional<Term>> groups_;
};

} // namespace rql::engine
