// Checks a plan between passes: that it is well formed, has its established properties and keeps its public names.
#pragma once

#include "core/pipeline/verifier/programs.hpp"
#include "core/pipeline/verifier/public_names.hpp"

namespace rql::pipeline::verifier {

/// The first check covers the whole plan. Each later one covers what was edited, the readers of streams whose records
/// or timing changed, and what a newly established property promises.
class Verifier {
public:
  Verifier(plan::Plan& plan, const host::Functions& functions, const host::MacroNames& pending_macros)
      : plan_(plan), callables_{functions, pending_macros} {}

  /// Throws a Violation. Gives whether the plan was edited since the last check.
  bool check(const Properties& properties);

private:
  /// What was seen of a stream at its last check.
  struct Seen {
    NodeId stream;
    std::uint16_t generation = 0;
    bool is_computed = false;
    /// Whether its expressions, and its timing, need another look.
    bool programs_due = false;
    bool timing_due = false;
    Body body = {};
    /// A hash of its interval, origin and tail.
    std::uint64_t timing = 0;
    NodeId written_from = NodeId::none;
    const PublicNames::Entry* names = nullptr;
  };

  bool has(Holds properties) const { return (holding_ & properties) == properties; }
  /// A rule is in force while all that it needs holds. When it comes into force, it applies to every stream.
  bool is_due(Holds needed, bool changed) const { return has(needed) && (changed || (gained_ & needed) != 0); }
  Seen& seen(NodeId stream);
  bool is_live(const Seen& entry) const;

  void check_edited(NodeId top, bool within);
  void check_gained();
  void check_graph(const plan::Changes& changes);
  void check_meaning();

  plan::Plan& plan_;
  Callables callables_;
  plan::Layouts layouts_{plan_};
  ProgramCheck programs_{plan_, layouts_, callables_.functions};
  PublicNames public_names_{plan_};

  bool has_begun_ = false;
  Holds holding_ = 0;
  /// Those of `holding_` that did not hold at the last check.
  Holds gained_ = 0;
  /// Once names are fixed nothing turns the guard off, not even a pass that claims to invalidate that.
  bool guards_names_ = false;
  /// For each node, one more than its place in `seen_`.
  std::vector<std::uint32_t> places_;
  std::vector<Seen> seen_;
  /// The streams whose readers need another look, because their records or only their timing changed.
  std::vector<NodeId> reshaped_;
  std::vector<NodeId> retimed_;
};

} // namespace rql::pipeline::verifier
