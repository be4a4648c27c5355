// The expressions of SELECT lists and rule conditions, and the indices within them.
#pragma once

#include <vector>

#include "core/syntax/operator_stack.hpp"

namespace rql::syntax {

/// The arithmetic in brackets, whose '[' has just been taken, up to and including its ']'.
plan::NodeId parse_index(Tokens& tokens, plan::Plan& plan, OperatorStack& stack);

/// Takes the ')' of the innermost group.
void expect_closing(Tokens& tokens, const OperatorStack& stack);

class ExpressionParser {
public:
  ExpressionParser(Tokens& tokens, plan::Plan& plan) : tokens_(tokens), plan_(plan), stack_(tokens, plan) {}

  plan::NodeId parse_value() { return parse(false); }
  plan::NodeId parse_condition();

private:
  plan::NodeId parse(bool is_condition);
  void find_parenthesised_conditions();

  void parse_operand();
  bool parse_prefix();
  plan::NodeId parse_atom();
  plan::NodeId parse_number();
  plan::NodeId parse_reference();
  [[noreturn]] void fail_at_operand() const;

  bool parse_operator();
  void check_operator(Level level) const;
  void parse_closing();

  void warn_of_integer_divisions(plan::NodeId expression) const;

  Tokens& tokens_;
  plan::Plan& plan_;
  OperatorStack stack_;
  /// The offsets, ascending, of the parentheses whose content is not a sum.
  std::vector<std::uint32_t> condition_parentheses_;
  /// Whether a test may begin here, so that NOT would negate all of it.
  bool at_test_ = false;
  /// Whether the last operand was a condition in parentheses, which has no value to compute with.
  bool after_condition_ = false;
  bool has_division_ = false;
};

} // namespace rql::syntax
