// An ad hoc statement, from its text to a run of its own.
//
// The whole plan is compiled again with the statement at its end, so it meets every pass and the verifier as any other
// statement does. Of the result, only the streams that are new are run. They read the others from the histories of the
// runs that already have them. Those runs are left as they are, and so is the state of their recurrences, whatever the
// passes may have made of them the second time.
//
// A new declaration is a run whose time starts at its last tick, so that the file's first record is the next one due.
#pragma once

#include "apps/server/catalog.hpp"
#include "apps/server/time_budget.hpp"
#include "core/syntax/overrides.hpp"

namespace rql::server {

/// A plan that has been compiled with one more statement, and checked against the streams that are running.
struct Extension {
  std::shared_ptr<const plan::Plan> plan;
  /// By stream: whether it is not the statement's to compute.
  std::vector<bool> foreign;
  /// The running streams that it reads, as they are in `plan` and as they are served.
  std::vector<std::pair<plan::NodeId, ServedStream*>> operands;
  /// The compiler's, on the statement.
  std::vector<std::string> warnings;
};

/// `so_far` is the running plan's text with the earlier additions. Throws an Error if the statement is refused.
Extension compile_extension(const pipeline::Deployment& deployment, SourceText so_far, const std::string& statement,
                            const syntax::Overrides& overrides, const Catalog& catalog);

/// A hold on the history of one of an extension's operands.
struct Supply {
  plan::NodeId stream;
  ServedStream* served;
  std::int64_t first;
  std::unique_ptr<input::Source> records;

  /// Only between ticks, unless nothing drives the stream's run yet.
  static Supply of(plan::NodeId stream, ServedStream& served);
};

class Addition {
public:
  /// `options.joining` tells which streams of the plan are its own. It opens their sources and files.
  Addition(const std::shared_ptr<const plan::Plan>& plan, const Services& services, run::Options options,
           std::vector<Supply> supplies, run::Control& control, Fraction start = 0);

  ServedRun& served() { return served_; }
  TimeBudget& budget() { return budget_; }
  /// Of everything that it emits or looks at.
  std::vector<Fraction> intervals();

  /// Goes as far towards a time as its operands have come. Throws an Error if it cannot go on.
  void advance_to(const Fraction& time);
  /// The time at which its source runs out, if that ends the whole run and may come within the run's next stride.
  std::optional<Fraction> end_after(const Fraction& time, const Fraction& stride);

  /// Any thread may ask this.
  bool is_abandoned() const { return served_.is_abandoned(); }

private:
  run::Options with_supplies(run::Options options, const plan::Plan& plan);

  std::vector<Supply> supplies_;
  bool ends_with_source_;
  TimeBudget budget_;
  ServedRun served_;
};

} // namespace rql::server
