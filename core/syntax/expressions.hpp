// The expressions of SELECT lists and rule conditions, and the indices within them.
#pragma once

#include <unordered_set>

#include "core/syntax/operator_stack.hpp"

namespace rql::syntax {

/// The arithmetic in brackets, whose '[' has just been taken, up to and including its ']'.
plan::NodeId parse_index(Tokens& tokens, plan::Plan& plan, OperatorStack& stack);

/// Takes the ')' of the innermost group.
void expect_closing(Tokens& tokens, const OperatorStack& stack);

class ExpressionParser {
public:
  ExpressionParser(Tokens& tokens, plan::Plan& plan) : tokens_(tokens), plan_(plan), stack_(tokens, plan) {}

  plan::NodeId parse_value() { return parse(Start::either, false); }
  plan::NodeId parse_condition() { return parse(Start::test, false); }
  plan::NodeId parse_setting() { return parse(Start::either, true); }

private:
  /// What an operand begins. At the start of a test NOT negates all of it; before a value it is a sign.
  enum class Start { value, test, either };

  plan::NodeId parse(Start start, bool in_call);
  bool is_at_test();

  void parse_operand();
  bool parse_prefix();
  void accept_across();
  plan::NodeId parse_atom();
  plan::NodeId parse_reference();
  [[noreturn]] void fail_at_operand() const;

  bool parse_operator();
  void parse_closing();
  void close_definition_call(const Signature& called);

  void mark_written_fractions(plan::NodeId expression) const;

  Tokens& tokens_;
  plan::Plan& plan_;
  OperatorStack stack_;
  Start next_ = Start::either;
  /// For each expression that is known to hold a comparison, AND or OR, the offset of the token before it.
  std::unordered_set<std::uint32_t> tests_;
  /// How far those have been looked for.
  std::uint32_t scanned_ = 0;
  bool has_division_ = false;
};

} // namespace rql::syntax
