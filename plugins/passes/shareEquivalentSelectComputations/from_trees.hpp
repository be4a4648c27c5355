// Numbers FROM expressions, expanded through substrates, so that those which yield the same slots get the same number.
#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <unordered_map>

#include <rql/plan.hpp>

struct FromTree {
  /// Equal for trees that are the same.
  std::size_t exact = 0;
  /// Equal for trees that are the same once the operands of each sum that may be swapped are in a standard order.
  std::size_t canonical = 0;
  std::int64_t width = 0;
  bool has_sum = false;
  /// The operands of the outermost sum that may be swapped, if there is one.
  const FromTree* left = nullptr;
  const FromTree* right = nullptr;

  /// Where a slot lies once those sums are in the standard order.
  std::int64_t canonical_slot(std::int64_t slot) const;
};

class FromTrees {
public:
  FromTrees(rql::Plan plan, bool swap_sums);

  const FromTree& of(rql::From from);

private:
  const FromTree& operand(rql::From read);
  std::size_t number(rql::Node node);
  std::size_t number(std::size_t operation, std::size_t left, std::size_t right);

  bool swap_sums_;
  std::deque<FromTree> trees_;
  std::unordered_map<rql::Stream, const FromTree*> operands_;
  /// Reads, and operators without their operands. The host compares them, so unknown attributes count.
  std::unordered_map<rql::Node, std::size_t, rql::SameTree, rql::SameTree> nodes_;
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, std::size_t> operations_;
};
