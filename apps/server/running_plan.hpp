// A plan from its start to its end or its replacement, with the statements that clients add to it meanwhile.
#pragma once

#include <functional>
#include <thread>

#include "apps/server/ad_hoc_plan.hpp"
#include "apps/server/addition.hpp"
#include "apps/server/ipc/bus.hpp"
#include "apps/server/task_queue.hpp"

namespace rql::server {

/// What a plan's streams take on the bus.
ipc::Claims claims_of(const plan::Plan& plan, const run::Storing& storing);

/// The options for what a client sends: none of the user's sinks or permissions.
run::Options for_clients(run::Options options);

class RunningPlan {
public:
  /// Opens its sources and files, and enters its streams in the catalog. `is_expected` says that clients are sure to
  /// come.
  RunningPlan(std::shared_ptr<const plan::Plan> plan, const Services& services, run::Options options,
              syntax::Overrides overrides, run::Control& control, Catalog& catalog, bool is_expected);
  RunningPlan(const RunningPlan&) = delete;
  /// Ends the subscriptions, or if it has retired, waits for its readers.
  ~RunningPlan();

  // For the thread of the ticks.

  /// Gives true once the run is over, and false if it was paused.
  bool proceed();
  /// Commits the plan's own streams.
  run::Summary finish();
  /// Commits the additions, after finish(). None may be in the making.
  void finish_additions(run::Summary& summary);

  /// Does both for a plan that is replaced, and gives the feeds of its live sources. The statements that read running
  /// streams may be behind, so they are left to finish on their own thread, and the next plan need not wait.
  std::vector<std::shared_ptr<input::Feed>> retire();
  /// Whether those have finished by a deadline.
  bool readers_finish_by(run::Control::Clock::time_point deadline) const;
  /// Whether they may write a file that another plan would.
  bool is_in_way_of(const plan::Plan& plan, const run::Storing& storing) const;

  /// What these two need of the server.
  struct Host {
    /// Has the thread of the ticks do this, and waits for that.
    std::function<void(const std::function<void()>&)> between_ticks;
    ipc::Registration& registration;
  };

  /// For one other thread, on which all that takes time is done. Gives warnings, or throws an Error and changes
  /// nothing.
  std::vector<std::string> add(const std::string& statement, const Host& host);

  /// For the same thread. Sees to it that the stream's records are computed and sent from now on, and gives the sink
  /// that has them.
  ServedStream& make_available(ServedStream& stream, const Host& host);

private:
  struct Accepted {
    std::string statement;
    const Addition* addition;
  };

  SourceText text_so_far() const;
  std::vector<std::unique_ptr<Addition>> open_additions(AdHocPlan& ad_hoc, const Host& host);
  std::unique_ptr<Addition> open_source(const AdHocPlan& declaration, run::Options options, const Fraction& now);
  void hand_over(std::unique_ptr<Addition> addition);
  void adopt_arrivals();
  /// Takes the added sources to the present, and has the other thread do the same with the statements that read
  /// streams.
  void advance_additions();
  void advance_readers();
  std::future<void> post_to_readers(std::function<void()> work);
  void stop_readers();
  /// Commits the added sources, and gives the rest to the readers' thread.
  void begin_to_finish_additions();
  /// Adds what there is to say of it to the summary.
  void finish_addition(Addition& addition, const Fraction& now, run::Summary& summary);
  void end_histories(ServedRun& served) const;
  void end_subscriptions(ServedRun& served) const;
  /// An addition that fails is dropped, and the rest goes on.
  void guard(Addition& addition, const std::function<void()>& work);

  const Services& services_;
  const run::Options addition_options_;
  const syntax::Overrides overrides_;
  run::Control& control_;
  Catalog& catalog_;
  /// Whether the clock or a live source sets its pace.
  const bool is_live_;
  /// Whether it cannot be made to wait for an addition, because the clock or a port sets that pace.
  bool cannot_wait_;
  ServedRun main_;
  /// Additions are never stopped or paused; they are just not driven.
  run::Control additions_control_;
  std::vector<Accepted> accepted_;
  std::size_t added_open_files_ = 0;
  ipc::Claims added_claims_;
  bool has_added_rule_ = false;
  bool has_retired_ = false;

  /// Each comes after those that it reads.
  std::vector<std::unique_ptr<Addition>> additions_;
  /// Guards the next two. The readers are those of the additions that read running streams.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Addition>> arrivals_;
  std::vector<Addition*> readers_;

  /// One thread computes all the readers, so that no tick waits for them. It starts with the first.
  std::thread readers_thread_;
  TaskQueue readers_work_;
  std::atomic<bool> is_work_posted_ = false;
  /// It is ready once they have finished, and the summary is then complete.
  std::future<void> readers_end_;
  run::Summary additions_summary_;
};

} // namespace rql::server
