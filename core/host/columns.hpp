// What the operations of a plan of columns give, and the calls among them.
#pragma once

#include <map>

#include "core/host/calls.hpp"
#include "core/plan/reach.hpp"

namespace rql::host {

/// The type of an operation's values, and how many it has in a row.
struct Row {
  Shape shape;
  std::int64_t width = 1;
};

/// One step: from the rows of the operands, without the settings. Throws std::invalid_argument if they do not suit it.
Row row_of(const plan::Plan& plan, const Functions& functions, plan::NodeId node, std::span<const Row> operands);
/// The same for a whole tree.
Row row_of(const plan::Plan& plan, const Functions& functions, plan::NodeId top);

/// Computes a T for each operation of a tree with `step(node, operands' Ts)`, and gives that of the top.
template <class T>
T fold_operations(const plan::Plan& plan, plan::NodeId top, std::vector<T>& stack, auto step) {
  plan.for_each(top, [&](plan::NodeId node) {
    if (plan.kind(node) == Kind::setting) return;
    const std::size_t arity = arguments_of(plan, node).size();
    T result = step(node, std::span(stack).last(arity));
    stack.erase(stack.end() - static_cast<std::ptrdiff_t>(arity), stack.end());
    stack.push_back(std::move(result));
  });
  T result = std::move(stack.back());
  stack.pop_back();
  return result;
}

/// Prepares each distinct call once, for lowering, the passes and the engine together. Preparing may read a file or
/// design a filter.
class ColumnCalls {
public:
  struct Call {
    const Function& function;
    const RqlOverload& overload;
    Shape shape;
    /// Null unless the function has a life cycle.
    std::shared_ptr<const PreparedCall> prepared;
  };

  explicit ColumnCalls(const Functions& functions) : functions_(functions) {}

  const Functions& functions() const { return functions_; }

  /// For a node that calls a plugin, within a column. Throws Error(Fault::plan) if the function refuses.
  Call resolve(const plan::Plan& plan, plan::NodeId call, std::span<const Shape> arguments);

private:
  const Functions& functions_;
  std::map<std::pair<const RqlOverload*, CallSite>, std::shared_ptr<const PreparedCall>> prepared_;
};

/// The rows of its operands that an `operate` reads, from what its function declared.
plan::Reach reach_of(const plan::Plan& plan, plan::NodeId operate, const PreparedCall& prepared);

} // namespace rql::host
