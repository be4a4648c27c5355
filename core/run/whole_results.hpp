// The records of EVERY ALL that a run joins to other streams. A run of their own computes them first, so that the
// sources are read twice instead of being kept.
#pragma once

#include <deque>

#include "core/pipeline/deployment.hpp"
#include "core/run/control.hpp"
#include "core/run/sources.hpp"

namespace rql::run {

class WholeResults {
public:
  /// Computes those that the targets need. Throws an Error if a source can be read only once.
  WholeResults(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
               std::span<const Target> targets, const Sources& sources, Control& control);

  /// Adds them to the constants of the sources.
  std::vector<engine::ConstantSource> after(std::vector<engine::ConstantSource> constants) const;

private:
  class Collector;

  struct Result {
    /// The stream whose FROM is the `repeat`, and the one that it repeats.
    plan::NodeId repeat, whole;
    engine::StreamId stream;
    input::Batch record;
  };

  std::deque<Result> results_;
};

} // namespace rql::run
