// Calls of functions, in all four forms, as columns.
#pragma once

#include <map>

#include "core/engine/lowering/graph.hpp"
#include "core/host/calls.hpp"

namespace rql::engine {

/// The columns are made at the rate that the graph is at. Equal calls are prepared once, and so become one column.
class Calls {
public:
  /// The rows that a call's arguments have.
  struct Rows {
    Fraction interval;
    /// The first index at which all of them exist.
    std::int64_t first;
  };

  Calls(const plan::Plan& plan, const host::Functions& functions, Graph& graph)
      : plan_(plan), functions_(functions), graph_(graph) {}

  View scalar(plan::NodeId call, std::span<const View> arguments, const Rows& rows);
  View recurrence(plan::NodeId call, std::span<const View> arguments, const Rows& rows);
  /// It has values only where a window ends.
  View aggregate(plan::NodeId call, std::span<const View> arguments, const Rows& rows, const WindowEnds& windows);
  /// The slots of the record that a stream operator makes of its operand's.
  std::vector<View> stream_operator(plan::NodeId call, std::span<const View> slots, const Rows& rows);

private:
  struct Resolved {
    const host::Function& function;
    const RqlOverload& overload;
    Shape shape;
    std::vector<View> arguments;
  };

  Resolved resolve(plan::NodeId call, std::span<const View> arguments);
  Prepared prepare(plan::NodeId call, const Resolved& resolved, host::CallSite site);
  [[noreturn]] void refuse(plan::NodeId node, const std::string& reason) const;

  const plan::Plan& plan_;
  const host::Functions& functions_;
  Graph& graph_;
  std::map<std::pair<const RqlOverload*, host::CallSite>, Prepared> prepared_;
};

} // namespace rql::engine
