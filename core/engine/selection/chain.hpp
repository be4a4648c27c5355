// Floating arithmetic that one column holds as a tree, compiled for one pass over its operands.
#pragma once

#include "core/engine/selection/graph.hpp"

namespace rql::engine {

/// A program for recipe::Fuse that is still being put together.
class Chain {
public:
  /// One that only fetches a value.
  Chain(const Graph& graph, View operand);

  Type type() const { return type_; }
  /// Long enough that it should become a column before it grows further.
  bool is_full() const { return program_.size() >= most_instructions; }

  /// Makes it `this + other`, or the like. Both have one type.
  void combine(Kind kind, Chain other);
  void require_finite() { program_.push_back({Instruction::finite}); }

  View finish(Graph& graph) &&;

private:
  static constexpr std::size_t most_instructions = 128;

  void append(const Chain& other, Instruction::Code first);

  Type type_;
  std::vector<Instruction> program_;
  std::vector<View> operands_;
  /// The temporaries that it uses. Two chains that use k make one that uses k + 1, so 2^k operations need at most k.
  std::uint32_t temporaries_ = 0;
};

} // namespace rql::engine
