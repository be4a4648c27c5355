#include "core/plan/blocks.hpp"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "core/plan/helper_streams.hpp"
#include "core/plan/streams.hpp"

namespace rql::plan {
namespace {

/// A subexpression of FROM.
struct Part {
  NodeId node;
  std::int64_t width;
  /// Its operands' places in the list of parts.
  std::array<std::size_t, 2> operands;
};

/// Each part comes after its operands.
std::vector<Part> measure_parts(const Plan& plan, Layouts& layouts, NodeId top) {
  std::vector<Part> parts;
  std::vector<std::size_t> pending;
  plan.for_each(top, [&](NodeId node) {
    if (!is_from(plan.kind(node))) return;
    Part part{node, 0, {}};
    if (plan.kind(node) == Kind::read) {
      part.width = layouts.width(node);
    } else {
      const Operator operation(plan, node);
      if (pending.size() < operation.arity()) throw std::invalid_argument("an operator in FROM lacks an operand");
      Operands operands;
      for (std::size_t side = operation.arity(); side-- > 0; pending.pop_back()) {
        part.operands[side] = pending.back();
        operands.widths[side] = parts[pending.back()].width;
      }
      part.width = operation.width(operands);
    }
    pending.push_back(parts.size());
    parts.push_back(part);
  });
  if (parts.empty()) throw std::invalid_argument("a stream has no FROM expression");
  return parts;
}

/// Hands the whole input record down through a FROM expression, until each piece of it reaches a name.
class BlockFinder {
public:
  BlockFinder(const Plan& plan, std::vector<Part> parts) : plan_(plan), parts_(std::move(parts)) {}

  /// A substrate that stands for a piece of some FROM must pass on the slots of helpers too, so it does not hide them.
  Blocks run(bool hides_helpers) && {
    const Part* users = &parts_.back();
    while (hides_helpers && (plan_.kind(users->node) == Kind::every || plan_.kind(users->node) == Kind::where ||
                             joins_helpers(plan_, users->node)))
      users = &parts_[users->operands[0]];
    blocks_.width = users->width;
    pending_.push_back({parts_.size() - 1, {.span = parts_.back().width}});
    while (!pending_.empty()) {
      const Descent at = pending_.back();
      pending_.pop_back();
      plan_.kind(parts_[at.part].node) == Kind::read ? add(at) : descend(at);
    }
    return std::move(blocks_);
  }

private:
  struct Descent {
    std::size_t part;
    Block block;
    bool is_mixed = false;
    std::size_t depth = 0;
    /// Whether an operator has laid its slots along an axis or made new ones, so that its fields' names do not fit.
    bool loses_names = false;
  };

  void descend(Descent at) {
    const Part& part = parts_[at.part];
    const Operator operation(plan_, part.node);
    Descent left{part.operands[0], at.block, at.is_mixed, at.depth + 1,
                 at.loses_names || plan_.has(part.node, Key::axis) || operation.arrangement() == Arrangement::combined};
    Descent right{part.operands[1], at.block, at.is_mixed, at.depth + 1, at.loses_names};
    right.block.named_offset.reset();
    switch (operation.arrangement()) {
    case Arrangement::kept:
    case Arrangement::mapped: break;
    case Arrangement::joined:
      left.block.named_offset.reset();
      if (at.block.interleaved) break;
      right.block.offset += parts_[left.part].width;
      for (Descent* side : {&left, &right})
        side->block.span = at.is_mixed ? std::nullopt : std::optional(parts_[side->part].width);
      break;
    case Arrangement::alternated:
      left.block.interleaved = right.block.interleaved = true;
      if (at.depth == 1) left.block.named_offset = at.block.offset;
      break;
    case Arrangement::slid:
    case Arrangement::folded:
    case Arrangement::combined: left.block.named_offset.reset(); left.is_mixed = true;
    }
    // A condition, or the pace of a repeat, gives the record no slots.
    if (operation.arity() == 2 && operation.arrangement() != Arrangement::kept) pending_.push_back(right);
    pending_.push_back(left);
  }

  void add(Descent at) {
    at.block.stream = plan_.referent(parts_[at.part].node);
    const std::size_t position = enter(at.block.stream);
    if (position == blocks_.all.size()) {
      lose_names_.push_back(at.loses_names);
      return blocks_.all.push_back(at.block);
    }
    Block& first = blocks_.all[position];
    first.interleaved |= at.block.interleaved;
    ++first.mentions;
    if (!first.named_offset) first.named_offset = at.block.named_offset;
    if (!first.named_offset && lose_names_[position] && !at.is_mixed && !first.interleaved)
      first.named_offset = at.block.offset;
  }

  /// The position of a stream's block, which is the next if it has none yet.
  std::size_t enter(NodeId stream) {
    // Nearly every FROM is this short, and an index would cost it more than a search.
    constexpr std::size_t unindexed = 8;
    const auto searched = std::span(blocks_.all).first(std::min(unindexed, blocks_.all.size()));
    const std::size_t position = std::ranges::find(searched, stream, &Block::stream) - searched.begin();
    return position < unindexed ? position : later_positions_.try_emplace(stream, blocks_.all.size()).first->second;
  }

  const Plan& plan_;
  std::vector<Part> parts_;
  std::vector<Descent> pending_;
  Blocks blocks_;
  /// For the leftmost mention of each.
  std::vector<bool> lose_names_;
  std::unordered_map<NodeId, std::size_t> later_positions_;
};

} // namespace

Blocks blocks_of(const Plan& plan, Layouts& layouts, NodeId stream) {
  if (!is_computed(plan, stream)) throw std::invalid_argument("only a query or a substrate has blocks");
  const Attribute* const written = plan.attribute(stream, Key::written_from);
  const NodeId top = written != nullptr && written->type == RQL_VALUE_NODE ? written->node : from(plan, stream);
  return BlockFinder(plan, measure_parts(plan, layouts, top)).run(written != nullptr);
}

} // namespace rql::plan
