#include "core/syntax/operator_stack.hpp"

#include <fmt/core.h>

#include "core/base/limits.hpp"

namespace rql::syntax {

using plan::NodeId;

namespace {

bool is_prefix(Level level) { return level == Level::negation || level == Level::sign; }

/// Whether operators of this level nest to the right, and so count towards the limit.
bool nests(Level level) { return is_prefix(level) || level == Level::power; }

/// An index cannot hold another.
bool nests(const Token& head) { return head.symbol != Symbol::open_bracket; }

} // namespace

void OperatorStack::start(bool in_call) {
  operands_.clear();
  operators_.clear();
  groups_.assign(1, {tokens_.current(), in_call});
  depth_ = 0;
}

NodeId OperatorStack::finish() {
  separate();
  return pop();
}

NodeId OperatorStack::pop() {
  const NodeId top = operands_.back();
  operands_.pop_back();
  return top;
}

void OperatorStack::prefix(std::optional<Kind> kind, Level level, Location location) {
  deepen(location);
  operators_.push_back({kind, level, location});
}

void OperatorStack::infix(Kind kind, Level level, Location location) {
  if (nests(level)) {
    deepen(location);
  } else {
    reduce(level);
  }
  operators_.push_back({kind, level, location});
}

bool OperatorStack::is_comparing() const {
  for (std::size_t i = operators_.size(); i-- > group().first_operator;)
    if (operators_[i].level <= Level::comparison) return operators_[i].level == Level::comparison;
  return false;
}

void OperatorStack::open(const Token& head) {
  if (nests(head)) deepen(head.location);
  groups_.push_back({head, group().in_call || head.symbol == Symbol::name, operands_.size(), operators_.size()});
}

void OperatorStack::close() {
  separate();
  if (nests(group().head)) --depth_;
  groups_.pop_back();
}

NodeId OperatorStack::close_as(Kind kind, Location location) {
  const std::size_t first = group().first_operand;
  close();
  const NodeId made = plan_.create(kind, location, std::span(operands_).subspan(first));
  operands_.resize(first);
  push(made);
  return made;
}

void OperatorStack::reduce(Level loosest) {
  while (operators_.size() > group().first_operator && operators_.back().level >= loosest) {
    const auto [kind, level, location] = operators_.back();
    operators_.pop_back();
    if (nests(level)) --depth_;
    if (!kind) continue;
    const NodeId last = pop();
    push(is_prefix(level) ? plan_.create(*kind, location, {last}) : plan_.create(*kind, location, {pop(), last}));
  }
}

void OperatorStack::deepen(Location location) {
  if (++depth_ <= limits::nesting) return;
  tokens_.messages().error(
      location, fmt::format("Nesting is deeper than the limit of {} levels", limits::nesting),
      {"parentheses, calls, signs and '^' all count; compute the inner part in a SELECT of its own"});
  throw Abandoned{};
}

} // namespace rql::syntax
