#include "from_trees.hpp"

#include <rql/order.hpp>
#include <rql/substrates.hpp>

using namespace rql;

namespace {

/// Whether swapping the slots of an operand only swaps those of the result. Of a kind that is not listed, it may not.
bool ignores_slot_order(Kind kind) {
  return kind == Kind::join || kind == Kind::shift || kind == Kind::decimate || kind == Kind::deinterleave_left ||
         kind == Kind::deinterleave_right;
}

} // namespace

std::int64_t FromTree::canonical_slot(std::int64_t slot) const {
  std::int64_t offset = 0;
  for (const FromTree* sum = this; sum->left != nullptr;) {
    const bool swapped = sum->left->canonical > sum->right->canonical;
    if (slot < sum->left->width) {
      offset += swapped ? sum->right->width : 0;
      sum = sum->left;
    } else {
      slot -= sum->left->width;
      offset += swapped ? 0 : sum->left->width;
      sum = sum->right;
    }
  }
  return offset + slot;
}

FromTrees::FromTrees(Plan plan, bool swap_sums) : swap_sums_(swap_sums) {
  for (const Stream stream : producers_first(plan))
    if (is_anonymous(stream) && copies_input(stream)) operands_.emplace(stream, &of(stream.from()));
}

const FromTree& FromTrees::of(From from) {
  if (from.is(Kind::read)) return operand(from);
  const std::vector<From> reads = from.reads();
  const FromTree& a = operand(reads.front());
  const FromTree& b = operand(reads.back());
  const From bare = from.clone();
  for (const From read : bare.reads()) read.erase();
  const std::size_t operation = number(bare);
  bare.erase();

  const Kind kind = from.kind();
  FromTree tree{.exact = number(operation, a.exact, b.exact),
                .width = from.width(),
                .has_sum = kind == Kind::join || a.has_sum || b.has_sum};
  if (!swap_sums_ || !ignores_slot_order(kind)) {
    tree.canonical = tree.exact;
  } else {
    tree.canonical = number(operation, std::min(a.canonical, b.canonical), std::max(a.canonical, b.canonical));
    tree.left = kind == Kind::join ? &a : a.left;
    tree.right = kind == Kind::join ? &b : a.right;
  }
  return trees_.emplace_back(tree);
}

const FromTree& FromTrees::operand(From read) {
  if (read.has_unknown(Role::semantic)) return trees_.emplace_back(FromTree{number(read), number(read), read.width()});
  const FromTree*& known = operands_[read.stream()];
  if (known == nullptr) known = &trees_.emplace_back(FromTree{number(read), number(read), read.width()});
  return *known;
}

// Both kinds of thing are numbered in one sequence.

std::size_t FromTrees::number(Node node) {
  if (const auto found = nodes_.find(node); found != nodes_.end()) return found->second;
  return nodes_.emplace(node.clone(), nodes_.size() + operations_.size()).first->second;
}

std::size_t FromTrees::number(std::size_t operation, std::size_t left, std::size_t right) {
  return operations_.emplace(std::tuple(operation, left, right), nodes_.size() + operations_.size()).first->second;
}
