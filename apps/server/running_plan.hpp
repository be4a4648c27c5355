// A served plan from its start to its end or its replacement.
#pragma once

#include "apps/server/admission.hpp"

namespace rql::server {

/// It is for the thread of the ticks.
class RunningPlan {
public:
  /// Opens its sources and files, and enters its streams in the catalog. `is_expected` says that clients are sure to
  /// come.
  RunningPlan(std::shared_ptr<const plan::Plan> plan, const Services& services, const run::Options& options,
              syntax::Overrides overrides, run::Control& control, Catalog& catalog, bool is_expected);
  RunningPlan(const RunningPlan&) = delete;
  /// Ends the subscriptions, or if it has retired, waits for its additions.
  ~RunningPlan();

  Additions& additions() { return additions_; }
  Admission& admission() { return admission_; }

  /// Gives true once the run is over, and false if it was paused.
  bool proceed();

  /// Commits the plan's own streams. It first computes the records that have come, but leaves those that are not yet
  /// due if the `next` plan can take them.
  run::Summary finish(const plan::Plan* next = nullptr);

  /// Ends a plan that is replaced, and adds the feeds of its live sources. The statements that read running streams
  /// may be behind, so they are left to finish on their own thread, and the next plan need not wait.
  void retire(const plan::Plan* next, run::EarlierFeeds& feeds);

private:
  const Services& services_;
  run::Control& control_;
  Catalog& catalog_;
  /// Whether the clock or a live source sets its pace.
  const bool is_live_;
  ServedRun main_;
  Additions additions_;
  Admission admission_;
  bool has_retired_ = false;
};

} // namespace rql::server
