// What one thread needs to compute its shares of a run.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "core/run/computation.hpp"

namespace rql::run {

class Worker final : engine::RecordSupplier {
public:
  /// If the computation is in order, all its workers but the first have that one as their `leader`. They then share its
  /// evaluator's progress, and must take turns to evaluate, in time order.
  Worker(Computation& computation, const Options& options, const Control& control, Worker* leader)
      : computation_(computation), options_(options), control_(control), leader_(leader),
        cursors_(computation.sources) {}

  /// The results last until the next call.
  Results evaluate(const Share& share);
  /// Waits for its turn, and helps the worker whose turn it is meanwhile.
  void help_until(const std::function<bool()>& is_turn) { evaluator().help_until(is_turn); }
  std::vector<engine::StreamId> overflowed() const;
  /// Whether it has given up an evaluation that went on for too long after a stop.
  bool gave_up() const { return gave_up_; }

private:
  value::Columns read(engine::StreamId source, engine::Range range) override { return cursors_.read(source, range); }
  void poll() override;
  engine::Evaluator& evaluator();
  void catch_up(const Share& share);

  Computation& computation_;
  const Options& options_;
  const Control& control_;
  Worker* leader_;
  Sources::Cursors cursors_;
  /// Made by the thread that first uses it.
  std::optional<engine::Evaluator> evaluator_;
  std::vector<engine::Range> ranges_;
  // Those who help this worker call poll() too.
  std::once_flag noticed_stop_;
  Control::Clock::time_point stopped_at_;
  std::atomic<bool> gave_up_ = false;
};

} // namespace rql::run
