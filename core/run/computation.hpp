// A plan that is ready to run: its sources open, its program lowered, and its time waiting to be handed out.
#pragma once

#include "core/pipeline/deployment.hpp"
#include "core/run/scheduler.hpp"

namespace rql::run {

struct Computation {
  /// Keeps references to all its arguments.
  Computation(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
              const Report& report, Interrupts& interrupts);

  /// Narrows the targets and the schedule to the part of a run that lasts until about `end`. The last part takes the
  /// rest.
  void narrow(Part part, const Fraction& end);

  std::vector<Target> targets;
  Sources sources;
  engine::Program program;
  Extent extent;
  Scheduler scheduler;
  /// The time that suits one evaluation.
  Fraction stride;
};

/// One thread's share of a computation.
class Worker {
public:
  explicit Worker(Computation& computation);

  /// The results last until the next call.
  Results evaluate(const Fraction& from, const Fraction& to, const Extent::Ends& ends);
  std::vector<engine::StreamId> overflowed() const { return evaluator_.overflowed(); }

private:
  const std::vector<Target>& targets_;
  Sources::Cursors cursors_;
  engine::Evaluator evaluator_;
  std::vector<engine::Range> ranges_;
};

} // namespace rql::run
