// Checks a plan between passes: that it is well formed, has its established properties and keeps its public names.
#pragma once

#include "core/pipeline/verifier/programs.hpp"
#include "core/pipeline/verifier/public_names.hpp"

namespace rql::pipeline::verifier {

/// The first check covers the whole plan. Each later one covers what was edited, the readers of streams whose records
/// or timing changed, and what a newly established property promises.
class Verifier {
public:
  Verifier(plan::Plan& plan, const host::Functions& functions) : plan_(plan), functions_(functions) {}

  /// Throws a Violation. Gives whether the plan was edited since the last check.
  bool check(const Properties& properties);

private:
  /// What was seen of a stream at its last check.
  struct Seen {
    NodeId stream;
    std::uint16_t generation = 0;
    Holds ruled_out = 0;
    /// Hashes of all that its readers depend on.
    std::uint64_t record = 0;
    std::uint64_t timing = 0;
    /// The last checks in which it was listed for another look.
    std::uint32_t programs_listed = 0;
    std::uint32_t timing_listed = 0;
  };

  bool has(Holds properties) const { return (holding_ & properties) == properties; }
  Seen& seen(NodeId stream);

  void check_structure(const plan::Changes& changes);
  void check_public_names(const plan::Changes& changes);
  void list_affected(const plan::Changes& changes);
  void list(NodeId stream, bool programs_too);
  void check_graph(const plan::Changes& changes);
  void check_meaning();
  template <class Rule>
  void apply(Holds needed, const std::vector<NodeId>& affected, Rule rule);

  plan::Plan& plan_;
  const host::Functions& functions_;
  plan::Layouts layouts_{plan_};
  ProgramCheck programs_{plan_, layouts_, functions_};
  PublicNames public_names_{plan_};

  std::uint32_t round_ = 0;
  Holds holding_ = 0;
  /// Those of `holding_` that did not hold at the last check.
  Holds gained_ = 0;
  bool guards_names_ = false;
  /// For each node, one more than its place in `seen_`.
  std::vector<std::uint32_t> places_;
  std::vector<Seen> seen_;
  /// The computed streams whose expressions, and whose interval and origin, need another look.
  std::vector<NodeId> programs_affected_;
  std::vector<NodeId> timing_affected_;
};

} // namespace rql::pipeline::verifier
