// The sink that stores streams as artifacts: what a plan stores, in the terms of core/storage.
#pragma once

#include "core/run/computation.hpp"
#include "core/storage/session.hpp"
#include "core/storage/sparse.hpp"

namespace rql::run {

Profile profile(const plan::Plan& plan, plan::NodeId stream);
std::optional<storage::Retention> retention(const plan::Plan& plan, plan::NodeId stream, const Storing& storing);

/// Those that have data on the disk, in the plan's order.
std::vector<plan::NodeId> stored_streams(const plan::Plan& plan, const Storing& storing);
/// Empty for the working directory.
std::string storage_directory(const plan::Plan& plan, const Storing& storing);

/// How a target is stored, as far as its descriptor tells.
storage::Output stored_form(const plan::Plan& plan, const Target& target, const Storing& storing);

/// The first rule whose action is SYSTEM, or none.
plan::NodeId first_system_rule(const plan::Plan& plan);

/// Whether the records of some source arrive during the run, and so cannot be read again.
bool has_live_input(const Computation& computation);

class StorageSink final : public Sink {
public:
  /// Keeps references to all its arguments. The options must ask for storing.
  StorageSink(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
              const Report& report, Control& control);

  /// Once the sink is open. Its dumps are the plan's DUMP rules, in order.
  storage::Session& session() const { return *session_; }

  /// Before any sink opens: gives a recording's targets their clocks, whose times it sets when the first records come.
  void give_clocks(Computation& computation);
  /// Once it is open: numbers the targets that it appends after the records that are there.
  void mark_offsets(std::span<Target> targets) const;

  std::vector<Subscription> subscriptions() const override { return subscriptions_; }
  std::string_view activity() const override { return "store"; }
  /// Locks and creates the files.
  void open(const Computation& computation) override;
  bool needs_order() const override { return !staged_ || !sparse_.empty(); }
  void prepare(const Results& results, std::any& draft) override;
  void take(const Results& results, std::any& draft) override;
  bool accepts_fragment(bool was_stopped) const override;
  void commit(Summary& summary) override;
  void salvage(Summary& summary) override;

private:
  storage::Setup setup(const Computation& computation) const;
  void write(const Results& results) const;
  void write_sparse(const Results& results);
  void start_clocks(const Results& first);
  void follow_restarts(const Results& results);
  void follow_shown_dates();
  void begin_stretch(Target& target, const Fraction& at, std::chrono::system_clock::time_point time,
                     std::optional<Time> date);
  void summarize(Summary& summary) const;
  bool must_sync() const;

  const plan::Plan& plan_;
  const pipeline::Deployment& deployment_;
  const Options& options_;
  const Storing& storing_;
  const Report& report_;
  Control& control_;
  const Computation* computation_ = nullptr;
  /// Whether the results are a recording.
  bool live_ = false;
  bool is_input_live_ = false;
  bool staged_ = false;
  /// Whether the earlier results still wait for the first live input to displace them.
  bool awaits_input_ = false;
  std::vector<Subscription> subscriptions_;
  /// In the order of the session's outputs.
  std::vector<const Target*> targets_;
  /// Only their order tells where the records of a sparse stream go.
  struct Sparse {
    std::size_t output;
    storage::IndexField index_field;
    std::int64_t written = 0;
  };
  std::vector<Sparse> sparse_;
  /// Those whose dates are the clock times of the run.
  std::vector<Target*> timed_;
  /// The clock time of stream time 0, once a run in place has its first results.
  std::optional<std::chrono::system_clock::time_point> began_;
  /// By live source.
  std::vector<std::size_t> restarts_seen_;
  std::size_t shown_dates_seen_ = 0;
  std::unique_ptr<storage::Session> session_;
};

} // namespace rql::run
