// An ad hoc statement as a plan of its own, whose sources are the running streams that it reads.
//
// The statement is parsed after the running plan's text, so that it has the plan's constants and directives. Each
// running stream that it reads then becomes a declaration, the others are left out, and what remains meets every pass
// and the verifier as any plan does. A running stream is therefore not compiled again, and needs none of its files.
//
// To choose among a generator's instances, the whole plan first goes through the passes that expand those. No later
// pass sees more than the statement.
#pragma once

#include "apps/server/catalog.hpp"
#include "core/syntax/overrides.hpp"

namespace rql::server {

struct AdHocPlan {
  /// A source of the plan that stands for a running stream.
  struct Operand {
    plan::NodeId source;
    ServedStream* served;
    /// A sparse stream takes two sources. The second has its gate.
    bool is_gate = false;
  };

  std::shared_ptr<plan::Plan> plan;
  std::vector<Operand> operands = {};
  /// The streams that the server does not have yet.
  std::vector<plan::NodeId> added = {};
  /// The compiler's, on the statement.
  std::vector<std::string> warnings = {};
};

/// `so_far` is the running plan's text with the earlier additions. Throws an Error if the statement is refused.
AdHocPlan compile_ad_hoc(const pipeline::Deployment& deployment, SourceText so_far, const std::string& statement,
                         const syntax::Overrides& overrides, const Catalog& catalog);

/// The plan that starts a HOLD source of that text.
AdHocPlan compile_held_source(const pipeline::Deployment& deployment, SourceText so_far, std::string_view name,
                              const syntax::Overrides& overrides);

/// Gives the sources their streams' tails, and moves the origins, so that each query begins with the record that is due
/// after `time`, or else as soon as it has all that it reads. `held` is the first record that can be had of each
/// operand.
void start_at(AdHocPlan& ad_hoc, const Fraction& time, std::span<const std::int64_t> held);

} // namespace rql::server
