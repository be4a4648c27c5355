// Where the engine gets the records of sources.
#pragma once

#include "core/engine/range.hpp"
#include "core/value/columns.hpp"

namespace rql::engine {

/// Each Evaluator has its own, which its siblings share. One thread at a time calls read(), but any may call poll().
class RecordSupplier {
public:
  virtual ~RecordSupplier() = default;

  /// The records of a source from `range.first` on: at least one, and at most the whole range, so a reader may stop at
  /// the end of a buffer or where a file wraps. They need stay valid only until the next call, and need no alignment.
  /// The range lies within Program::needs() of the ranges being evaluated. A constant source is never read.
  virtual value::Columns read(StreamId source, Range range) = 0;

  /// Called often during an evaluation, however long that takes. It may throw to abandon it.
  virtual void poll() {}
};

} // namespace rql::engine
