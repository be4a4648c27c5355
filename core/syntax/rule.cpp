// RULE name ON stream WHEN condition DO (DUMP from TO to [RETENTION n] | SYSTEM 'command')
#include <fmt/core.h>

#include "core/plan/streams.hpp"
#include "core/syntax/advice.hpp"
#include "core/syntax/literals.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {

using plan::NodeId;

void StatementParser::parse_rule() {
  tokens_.take();
  const Token name = tokens_.expect_name("the rule's name");
  tokens_.expect_keyword(Symbol::on);
  const Token stream = tokens_.expect_name("a stream name");
  const NodeId target = find_rule_target(name, stream);
  if (target != NodeId::none && !rules_.emplace(target, tokens_.text(name)).second)
    error(name.location,
          fmt::format("Rule {} is already defined on stream {}", tokens_.quoted(name), tokens_.quoted(stream)));
  if (equal_ignoring_case(tokens_.text(tokens_.current()), "WHERE"))
    tokens_.fail_at(tokens_.current().location, "expected WHEN, found 'WHERE'");
  tokens_.expect_keyword(Symbol::when);
  const NodeId condition = expressions_.parse_condition();
  if (!tokens_.accept(Symbol::do_))
    tokens_.fail("an operator or DO", {Symbol::do_, Symbol::and_, Symbol::or_},
                 {"a rule ends with DO DUMP from TO to, or DO SYSTEM 'command'"});
  const NodeId rule = plan_.create(Kind::rule, name.location, {condition, parse_action()});
  plan_.set(rule, Key::name, tokens_.text(name));
  if (target != NodeId::none) plan_.append(plan_.operands(target).back(), rule);
  expect_end({Symbol::retention}, "only DUMP takes a RETENTION, and only one");
}

NodeId StatementParser::parse_action() {
  const Location start = tokens_.current().location;
  if (tokens_.accept(Symbol::system)) {
    const std::string command = read_string(tokens_, "command");
    const NodeId action = plan_.create(Kind::system, tokens_.since(start));
    plan_.set(action, Key::value, std::string_view(command));
    return action;
  }
  if (tokens_.at_word("SET")) tokens_.fail_at(start, "DO SET is not supported", {variable_help});
  if (!tokens_.accept(Symbol::dump)) tokens_.fail("DUMP or SYSTEM", {Symbol::dump, Symbol::system});
  const std::int64_t first = read_signed(tokens_, "left bound");
  tokens_.expect_keyword(Symbol::to);
  const std::int64_t stop = read_signed(tokens_, "right bound");
  const NodeId dump = plan_.create(Kind::dump, tokens_.since(start));
  if (first >= stop)
    error(plan_.location(dump), "A DUMP's left bound must be less than right bound",
          {"the right bound is excluded: DUMP 0 TO 1 writes just the record that fired the rule"});
  if (tokens_.accept(Symbol::retention))
    if (const std::int64_t files = read_integer(tokens_, "number of dumps to keep"); files != 0)
      plan_.set(dump, Key::retention, files);
  plan_.set(dump, Key::start, first);
  plan_.set(dump, Key::stop, stop);
  return dump;
}

/// None, after an error here or in the stream's own statement.
NodeId StatementParser::find_rule_target(const Token& rule, const Token& stream) const {
  const std::string_view name = tokens_.text(stream);
  const NodeId target = plan_.find(name);
  if (target != NodeId::none && plan_.kind(target) == Kind::query) return target;
  if (target != NodeId::none) {
    error(stream.location,
          fmt::format("Rule {} cannot be attached to declaration stream {}", tokens_.quoted(rule),
                      tokens_.quoted(stream)),
          {fmt::format("attach it to a copy: SELECT * STREAM {0}_copy FROM {0}", abridged(name, 40))});
  } else if (!abandoned_streams_.contains(name)) {
    std::vector<std::string_view> queries;
    for (const NodeId node : plan_.operands(plan_.root()))
      if (plan_.kind(node) == Kind::query) queries.push_back(plan::name(plan_, node));
    Help help = did_you_mean(name, queries);
    if (const NodeId family = plan_.find(name.substr(0, name.rfind('$')));
        family != NodeId::none && plan_.has(family, Key::instances))
      help = {fmt::format("a rule ON {} is copied to every instance", abridged(plan::name(plan_, family), 40))};
    if (help.empty()) help = {"a rule must come after the SELECT that it watches"};
    error(stream.location,
          fmt::format("Rule {} is ON {}, but no such stream is defined", tokens_.quoted(rule), tokens_.quoted(stream)),
          std::move(help));
  }
  return NodeId::none;
}

} // namespace rql::syntax
