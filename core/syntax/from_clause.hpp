// The stream expression after FROM.
#pragma once

#include <memory>

#include "core/syntax/expressions.hpp"

namespace rql::syntax {

class FromParser {
public:
  FromParser(Tokens& tokens, plan::Plan& plan)
      : tokens_(tokens), plan_(plan), stack_(tokens, plan), settings_(tokens, plan) {}

  plan::NodeId parse();

private:
  void parse_operand();
  bool parse_operator();
  bool parse_arguments(bool has_comma);
  void parse_closing();
  bool parse_postfix();
  bool accept_parameter(plan::NodeId node, Key key);
  void parse_slide(plan::NodeId slide);
  void parse_dotted_reducer(plan::NodeId reducer);

  void warn_of_dropped_operand();
  bool continues_from(Location line);

  Tokens& tokens_;
  plan::Plan& plan_;
  OperatorStack stack_;
  ExpressionParser settings_;
  /// Takes the nodes of trial parses.
  std::unique_ptr<plan::Plan> scratch_;
};

} // namespace rql::syntax
