// Builds trees by operator precedence, on stacks of its own, so that no depth of nesting can overflow the real one.
#pragma once

#include <span>
#include <vector>

#include "core/plan/plan.hpp"
#include "core/syntax/tokens.hpp"

namespace rql::syntax {

/// From the loosest binding to the tightest. In FROM, `+` is at the level of a sum and `#` at that of a product.
enum class Level { disjunction, conjunction, negation, comparison, sum, product, sign, power };

class OperatorStack {
public:
  /// Something opened and not yet closed: parentheses, brackets, or a whole expression.
  struct Group {
    /// The name or aggregate before the parenthesis, or else the token that opens the group.
    Token head;
    /// Whether it is, or lies within, the arguments of a function.
    bool in_call = false;
    std::size_t first_operand = 0;
    std::size_t first_operator = 0;
    /// Whether it is a call whose arguments begin with ACROSS.
    bool is_across = false;
  };

  OperatorStack(Tokens& tokens, plan::Plan& plan) : tokens_(tokens), plan_(plan) {}

  /// Forgets everything, and starts an expression.
  void start(bool in_call = false);
  plan::NodeId finish();

  void push(plan::NodeId operand) { operands_.push_back(operand); }
  plan::NodeId pop();

  /// A prefix of no kind, which is the unary plus, makes no node.
  void prefix(std::optional<Kind> kind, Level level, Location location);
  void infix(Kind kind, Level level, Location location);
  /// Whether a comparison still waits for the end of its right side.
  bool is_comparing() const;

  void open(const Token& head);
  void mark_across() { groups_.back().is_across = true; }
  const Group& group() const { return groups_.back(); }
  /// The groups that are open within the expression.
  std::size_t open_groups() const { return groups_.size() - 1; }
  /// How many of the group's expressions have been ended by separate().
  std::size_t separated() const { return operands_.size() - group().first_operand; }
  /// Ends one of the group's comma-separated expressions.
  void separate() { reduce(Level::disjunction); }
  /// Leaves the group's expression as an operand.
  void close();
  /// Leaves, as an operand, a new node over the group's expressions.
  plan::NodeId close_as(Kind kind, Location location);

private:
  struct Operator {
    std::optional<Kind> kind;
    Level level;
    Location location;
  };

  void reduce(Level loosest);
  void deepen(Location location);

  Tokens& tokens_;
  plan::Plan& plan_;
  std::vector<plan::NodeId> operands_;
  std::vector<Operator> operators_;
  std::vector<Group> groups_;
  std::int64_t depth_ = 0;
};

} // namespace rql::syntax
