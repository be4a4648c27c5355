// The operations that hand results to the Evaluator's caller: a Pack's and a Fire's.
#pragma once

#include <vector>

#include "core/engine/operations/operation.hpp"
#include "core/value/columns.hpp"

namespace rql::engine {

/// What one outlet has made in one call.
struct Outcome {
  /// These two say what is wanted of a Pack, and last from call to call.
  value::ColumnReceiver* receiver = nullptr;
  bool wants_rows = true;

  Range range;
  Bytes bytes;
  Bytes valid;
  bool has_nulls = false;
  std::vector<std::int64_t> firings;
  /// Of a gated Pack: where its records lie in the range.
  bool is_sparse = false;
  std::vector<std::int64_t> offsets;

  value::Records records() const {
    return {range.first, is_sparse ? offsets.size() : static_cast<std::size_t>(range.size()), bytes.data(),
            has_nulls ? valid.data<std::uint8_t>() : nullptr, is_sparse ? offsets.data() : nullptr};
  }
};

class Outlet : public Operation {
public:
  /// The batches that follow cover this range, in order, and replace what the outcome held.
  void start(Range range, Outcome& outcome) {
    outcome_ = &outcome;
    outcome.range = range;
    outcome.has_nulls = false;
    outcome.firings.clear();
    outcome.is_sparse = is_sparse_;
    outcome.offsets.clear();
  }

protected:
  Outcome* outcome_ = nullptr;
  bool is_sparse_ = false;
};

} // namespace rql::engine
