// A run whose streams clients can follow and ad hoc statements can read. The plan has one, and so has each addition.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "apps/server/history.hpp"
#include "apps/server/ipc/message.hpp"
#include "apps/server/socket_server.hpp"
#include "core/run/run.hpp"

namespace rql::server {

class ServedRun;

inline const value::Schema gate_schema{{"exists", {Type::byte}}};

/// The sink for one stream: it keeps the latest records and sends them to subscribers. It is attached on demand.
class ServedStream final : public run::Sink {
public:
  ServedStream(ServedRun& owner, plan::NodeId stream);

  std::string_view name() const;
  Fraction interval() const;
  std::int64_t tail() const;
  value::Schema schema() const;
  /// Whether it is a HOLD source that nothing reads yet.
  bool is_held() const;
  /// Without the statement, which takes a search.
  ipc::StreamInfo info() const;
  bool is_attached() const { return is_attached_; }
  plan::Spacing spacing() const;
  /// How it is stored, if it is attached and has an artifact.
  std::optional<storage::WatchedOutput> stored_form(const run::Storing& storing) const;
  /// Once it is attached. A sparse stream's has NULLs between its records.
  History& history() { return *history_; }
  /// Of a sparse stream: a BYTE for each index of that history, which is true where the stream has a record.
  History& gate() { return *gate_; }
  /// Says that it has no more records.
  void end();
  /// By the indices that clients know. It is empty unless its sources gave dates before the run began.
  const Clock& dates() const { return dates_; }
  /// Any thread: those that its live sources have shown since, by the server's time. They precede their records.
  std::vector<run::ShownDate> shown_dates() const;

  std::vector<run::Subscription> subscriptions() const override { return {{node}}; }
  void open(const run::Computation& computation) override;
  void take(const run::Results& results, std::any& draft) override;

  ServedRun& run;
  const plan::NodeId node;
  std::shared_ptr<Topic> topic = std::make_shared<Topic>();

private:
  const run::Target* target_ = nullptr;
  value::Schema schema_;
  /// From an index in its run to the one that clients know.
  std::int64_t shift_ = 0;
  Clock dates_;
  mutable std::mutex shown_dates_mutex_;
  std::vector<run::ShownDate> shown_dates_;
  std::optional<History> history_;
  std::optional<History> gate_;
  std::atomic<bool> is_attached_ = false;
};

/// What all the runs of a server share.
struct Services {
  const pipeline::Deployment& deployment;
  SocketServer& sockets;
  /// For the user, and for the log. Any thread may call them.
  Report report;
  Report log;
};

/// Only the const members are for other threads than the one that drives it.
class ServedRun {
public:
  /// The run of a whole plan, whose streams are attached on demand.
  ServedRun(std::shared_ptr<const plan::Plan> plan, const Services& services, run::Options options,
            run::Control& control);
  /// The run of an addition, which is there to be used, so its `own` streams are attached at once. `start` is the
  /// server's time at this run's time 0. It must be a tick of all those streams.
  ServedRun(std::shared_ptr<const plan::Plan> plan, std::span<const plan::NodeId> own, const Services& services,
            run::Options options, run::Control& control, Fraction start);

  const plan::Plan& plan() const { return *plan_; }
  const std::shared_ptr<const plan::Plan>& shared_plan() const { return plan_; }
  const Fraction& start() const { return start_; }
  /// The server's time up to which it has emitted its records.
  Fraction reached() const;
  /// The index, in this run, of the first record that a stream has.
  std::int64_t first_index(plan::NodeId stream) const;
  /// The statement that made a stream, as it was written; empty for a substrate.
  std::string statement_of(plan::NodeId stream) const;

  bool is_abandoned() const { return is_abandoned_; }

  /// Its own, in the plan's order.
  std::deque<ServedStream>& streams() { return streams_; }
  run::Run& run() { return *run_; }
  /// Does nothing if the run cannot compute the stream.
  void attach(ServedStream& stream);
  /// Before it has run: makes it begin at this time of its own.
  void skip_to(const Fraction& time);
  void end_subscriptions() const;
  /// Lets go of its files, and keeps its histories. Nothing may drive it afterwards.
  void close() { run_.reset(); }
  /// The same for one that has failed, so that its readers fail too.
  void abandon();

private:
  friend ServedStream;

  struct Progress final : run::Sink {
    std::vector<run::Subscription> subscriptions() const override { return {}; }
    void take(const run::Results& results, std::any& draft) override;

    mutable std::mutex mutex;
    Fraction time;
  };

  void open(run::Options options, run::Control& control);

  std::shared_ptr<const plan::Plan> plan_;
  const Services& services_;
  const Fraction start_;
  Progress progress_;
  std::deque<ServedStream> streams_;
  /// By position in the plan.
  const std::vector<plan::Spacing> spacings_ = plan::spacings(*plan_);
  /// Of the streams that do not start at the origins that they were compiled with.
  std::map<plan::NodeId, std::int64_t> late_starts_;
  mutable std::once_flag statements_are_found_;
  mutable std::vector<Location> statements_;
  std::optional<run::Run> run_;
  std::atomic<bool> is_abandoned_ = false;
};

} // namespace rql::server
