// One thread's buffers, and the computing of a planned batch in them.
#pragma once

#include <vector>

#include "core/engine/lowered.hpp"
#include "core/engine/operations/load.hpp"
#include "core/engine/relay.hpp"
#include "core/engine/task.hpp"

namespace rql::engine {

class BatchRunner {
public:
  BatchRunner(const Lowered& lowered, RecordSupplier& supplier);
  BatchRunner(const BatchRunner&) = delete;

  /// The batch to run next, in the order of the columns.
  std::vector<Step> steps;
  Relay::Progress progress;

  void run(Relay::Leg& leg);
  /// Empties the buffer of a kept column that moves to this index.
  void forget(const Task& task, std::int64_t index) { buffers_[task.buffer].restart(index); }

private:
  void load_sources(std::span<const Step> loads);
  void compute(const Step& step);
  Range ready_buffer(const Step& step);
  Batch open_batch(const Step& step, Range range);

  /// The Loads are the first columns.
  std::int64_t load_columns_;
  Workspace workspace_;
  std::vector<Buffer> buffers_;
  std::vector<Slice> slices_;
  std::vector<Loading> loadings_;
};

} // namespace rql::engine
