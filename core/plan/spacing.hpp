// At which of its indices a stream has records.
#pragma once

#include <vector>

#include "core/plan/plan.hpp"

namespace rql::plan {

enum class Spacing : std::uint8_t {
  /// At every index from its origin on.
  dense,
  /// Only where a WHERE holds, or a run of WHILE ends.
  sparse,
  /// It comes from EVERY ALL. To the engine it is sparse, with one record at the last index of its input. That way
  /// nothing needs to know beforehand how long the input is. Sinks are shown the record at index 0.
  single
};

/// By position. Each stream's FROM must be split, and must come after the streams that it reads.
std::vector<Spacing> spacings(const Plan& plan);

/// Whether a stream's list sees only the records that its own WHERE keeps.
bool has_where(const Plan& plan, NodeId stream);

} // namespace rql::plan
