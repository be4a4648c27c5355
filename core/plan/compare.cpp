#include "core/plan/compare.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>
#include <vector>

namespace rql::plan {
namespace {

/// Reads a tree as a flat sequence of words, so that comparing and hashing cannot disagree on what counts.
class Spelling {
public:
  struct Word {
    std::uint64_t label = 0;
    std::uint64_t number = 0;
    std::string_view text = {};

    friend bool operator==(const Word&, const Word&) = default;
  };

  Spelling(const Plan& plan, NodeId top) : plan_(plan), next_(top) {}

  /// The empty word once the tree is exhausted.
  Word next() {
    while (!attributes_.empty()) {
      const Attribute& attribute = attributes_.front();
      attributes_ = attributes_.subspan(1);
      if (plan_.keys().role(attribute.key) == Role::semantic) return word_for(attribute);
    }
    if (next_ == NodeId::none) {
      if (pending_.empty()) return {};
      next_ = pending_.back();
      pending_.pop_back();
    }
    const NodeId node = std::exchange(next_, NodeId::none);
    const std::span<const NodeId> operands = plan_.operands(node);
    if (!operands.empty()) {
      // The last operand first: in a long left-associated chain it is the small one, and differences show early.
      next_ = operands.back();
      pending_.insert(pending_.end(), operands.begin(), operands.end() - 1);
    }
    attributes_ = plan_.attributes(node);
    return {static_cast<RqlKind>(plan_.kind(node)), operands.size()};
  }

private:
  Word word_for(const Attribute& attribute) {
    const std::uint64_t label = std::uint64_t{attribute.type} << 32 | static_cast<RqlKey>(attribute.key);
    switch (attribute.type) {
    case RQL_VALUE_INTEGER: return {label, static_cast<std::uint64_t>(attribute.integer)};
    case RQL_VALUE_REAL: return {label, std::bit_cast<std::uint64_t>(attribute.real)}; // Tells 0.0 from -0.0.
    case RQL_VALUE_FRACTION: return {label, std::bit_cast<std::uint64_t>(attribute.fraction)};
    case RQL_VALUE_TEXT: return {label, 0, attribute.text->view()};
    default: pending_.push_back(attribute.node); return {label};
    }
  }

  const Plan& plan_;
  NodeId next_;
  std::vector<NodeId> pending_;
  std::span<const Attribute> attributes_;
};

} // namespace

bool equal(const Plan& plan, NodeId a, NodeId b) {
  Spelling left(plan, a);
  Spelling right(plan, b);
  for (;;) {
    const Spelling::Word word = left.next();
    if (word != right.next()) return false;
    if (word.label == 0) return true;
  }
}

bool same_attributes(const Plan& plan, NodeId a, NodeId b) {
  const auto is_in = [&](NodeId node, const Attribute& each) {
    if (plan.keys().role(each.key) != Role::semantic) return true;
    const Attribute* const other = plan.attribute(node, each.key);
    if (other == nullptr || other->type != each.type) return false;
    return each.type == RQL_VALUE_TEXT ? each.text->view() == other->text->view()
                                       : each.type != RQL_VALUE_NODE && each.integer == other->integer;
  };
  return std::ranges::all_of(plan.attributes(a), [&](const Attribute& each) { return is_in(b, each); }) &&
         std::ranges::all_of(plan.attributes(b), [&](const Attribute& each) { return is_in(a, each); });
}

std::uint64_t hash(const Plan& plan, NodeId node) {
  std::uint64_t state = 0;
  const auto mix = [&state](std::uint64_t bits) { state = std::rotl((state ^ bits) * 0x9E3779B97F4A7C15, 29); };
  Spelling spelling(plan, node);
  for (Spelling::Word word = spelling.next(); word.label != 0; word = spelling.next()) {
    mix(word.label);
    mix(word.text.empty() ? word.number : std::hash<std::string_view>{}(word.text));
  }
  return state;
}

} // namespace rql::plan
