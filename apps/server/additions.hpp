// The runs of ad hoc statements. They have no clock of their own, but are driven as far as the server's time has come.
//
// A SELECT or a RULE reads the histories of running streams, and counts time as the server does. A new declaration is a
// run whose time starts at its last tick, so that the file's first record is the next one due.
#pragma once

#include "apps/server/catalog.hpp"
#include "apps/server/ipc/limits.hpp"
#include "apps/server/task_queue.hpp"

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

  /// Goes as far towards a time as its operands have come. Throws an Error if it cannot go on, or if it `is_rationed`
  /// and slower than real time.
  void advance_to(const Fraction& time, bool is_rationed);
  /// Goes on to the end of its operands, which must have ended.
  void run_out();
  /// The time at which its source runs out, if that ends the whole run and may come within the run's next share unit.
  std::optional<Fraction> end_after(const Fraction& time, const Fraction& share_unit);

  // Any thread may ask these.

  bool reads_running_streams() const { return !operands_.empty(); }
  bool is_abandoned() const { return served_.is_abandoned(); }
  /// Whether it has let so many records of an operand gather that it will soon be dropped.
  bool is_far_behind() const;

private:
  run::Options with_operands(run::Options options, const plan::Plan& plan);

  std::vector<OperandSource> operands_;
  bool ends_with_source_;
  // In a live run others wait for their turn. So an addition may take a second for each second of its records, and a
  // reserve that it can win back. That is by the thread's own clock, so a busy machine does not count against it.
  double reserve_ = ipc::limits::delay_by_addition.count();
  std::optional<double> paid_until_;
  std::optional<double> deadline_;
  ServedRun served_;
};

/// All those of one plan. The thread of the ticks drives the added sources. One other thread computes the *readers*,
/// which read running streams, so that no tick waits for them.
class Additions {
public:
  /// The options are those of the plan's run. If that `is_live`, the clock or a live source sets its pace.
  Additions(ServedRun& main, const Services& services, Catalog& catalog, const run::Options& options, bool is_live);
  /// Waits for the readers, if they have begun to finish.
  ~Additions();

  // Any thread may use these two.

  /// For their runs, which are never stopped or paused; they are just not driven.
  run::Control& control() { return control_; }
  /// Enters its streams in the catalog. It is driven from the next adopt_arrivals() on.
  void hand_over(std::unique_ptr<Addition> addition);

  // For the thread of the ticks.

  /// Gives whether there are any additions now.
  bool adopt_arrivals();
  /// Takes the added sources to the present, and has the other thread do the same with the readers.
  void advance();
  /// Commits the added sources, and leaves the readers to finish on their thread. The plan's run must have finished,
  /// and no addition may be in the making.
  void begin_to_finish();
  /// The same, but it waits for the readers.
  void finish(run::Summary& summary);
  /// Whether the readers have finished by a deadline.
  bool finish_by(run::Control::Clock::time_point deadline) const;
  /// The runs of the added sources that have not failed.
  std::vector<ServedRun*> sources() const;

private:
  void advance_readers();
  /// Adds what there is to say of it to the summary.
  void finish_addition(Addition& addition, const Fraction& now, run::Summary& summary);
  void end_histories(ServedRun& served) const;
  /// An addition that fails is dropped, and the rest goes on.
  void guard(Addition& addition, const std::function<void()>& work);

  ServedRun& main_;
  const Services& services_;
  Catalog& catalog_;
  const bool is_live_;
  const bool stops_at_tick_;
  /// Whether the plan cannot be made to wait for an addition, because the clock or a port sets its pace.
  bool cannot_wait_;
  run::Control control_;
  /// Each comes after those that it reads.
  std::vector<std::unique_ptr<Addition>> all_;
  /// Guards the next two.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Addition>> arrivals_;
  std::vector<Addition*> readers_;
  TaskQueue readers_work_;
  std::atomic<bool> is_work_posted_ = false;
  /// It is ready once the readers have finished, and the summary is then complete.
  std::future<void> readers_end_;
  run::Summary summary_;
};

} // namespace rql::server
