// Checks a plan of columns between passes.
#pragma once

#include <map>
#include <unordered_map>

#include "core/host/columns.hpp"
#include "core/pipeline/verifier/violation.hpp"

namespace rql::pipeline::verifier {

/// Besides being well formed and well typed, the plan must keep what lowering promised: every sink, with slots of the
/// same types, and with rows that begin no later and wait for no more input.
class ColumnVerifier {
public:
  /// Takes the plan as it was lowered for the measure of all later ones.
  ColumnVerifier(plan::Plan& columns, host::ColumnCalls& calls);

  /// Puts the columns in order, or throws a Violation. Gives whether the plan was edited since the last check.
  bool check();

private:
  /// Neighbouring slots of one type.
  using Runs = std::vector<std::pair<Type, std::int64_t>>;

  struct Sink {
    Runs slots;
    plan::Range rows;
    bool is_seen = false;
  };
  using SinkKey = std::pair<std::string_view, std::int64_t>;

  struct Load {
    Shape shape;
    std::int64_t end_slot;
    Fraction interval;
    std::int64_t origin;
  };

  void check_top(NodeId top);
  host::Row check_tree(NodeId top);
  void check_node(NodeId node, std::span<const host::Row> operands);
  void check_load(NodeId load) const;
  void check_sinks();

  SinkKey key_of(NodeId sink) const;
  Runs slots_of(NodeId sink);
  /// The rows that exist if every source ends at one far time. That of each column is left in `rows_`.
  plan::Range find_rows(NodeId top);
  plan::Range rows_of(NodeId node, std::span<const plan::Range> operands);

  plan::Plan& plan_;
  host::ColumnCalls& calls_;
  std::map<SinkKey, Sink> sinks_;
  /// By source and first slot.
  std::map<std::pair<std::string_view, std::int64_t>, Load> loads_;
  /// By position.
  std::vector<plan::Range> rows_;
  std::vector<host::Row> row_stack_;
  std::vector<plan::Range> range_stack_;
};

} // namespace rql::pipeline::verifier
