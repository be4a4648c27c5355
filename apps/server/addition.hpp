// The run of an ad hoc statement. It has no clock of its own, but is driven as far as the server's time has come.
//
// A SELECT or a RULE reads the histories of running streams, and counts time as the server does. A new declaration is a
// run whose time starts at its last tick, so that the file's first record is the next one due.
#pragma once

#include "apps/server/served_run.hpp"
#include "apps/server/time_budget.hpp"

namespace rql::server {

/// A running stream, as a source of an addition.
struct OperandSource {
  plan::NodeId source;
  ServedStream* served;
  std::unique_ptr<input::Source> records;
};

class Addition {
public:
  /// Opens the plan's sources and files, and serves its `own` streams. `start` is as for a ServedRun.
  Addition(const std::shared_ptr<const plan::Plan>& plan, std::span<const plan::NodeId> own, const Services& services,
           run::Options options, std::vector<OperandSource> sources, run::Control& control, Fraction start = 0);

  ServedRun& served() { return served_; }
  /// Of everything that it emits or looks at.
  std::vector<Fraction> intervals();

  /// Goes as far towards a time as its operands have come. Throws an Error if it cannot go on, or if it `is_rationed`
  /// and slower than real time.
  void advance_to(const Fraction& time, bool is_rationed);
  /// Goes on to the end of its operands, which must have ended.
  void run_out();
  /// The time at which its source runs out, if that ends the whole run and may come within the run's next stride.
  std::optional<Fraction> end_after(const Fraction& time, const Fraction& stride);

  // Any thread may ask these.

  bool reads_running_streams() const { return !operands_.empty(); }
  bool is_abandoned() const { return served_.is_abandoned(); }
  /// Whether it has let so many records of an operand gather that it will soon be dropped.
  bool is_far_behind() const;

private:
  run::Options with_operands(run::Options options, const plan::Plan& plan);

  std::vector<OperandSource> operands_;
  bool ends_with_source_;
  TimeBudget budget_;
  ServedRun served_;
};

} // namespace rql::server
