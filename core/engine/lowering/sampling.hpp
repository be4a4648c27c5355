// Taking some of a column's values, without computing the others where those are costly.
#pragma once

#include <map>
#include <tuple>

#include "core/engine/lowering/graph.hpp"

namespace rql::engine {

/// The results have the rate of the stream that the graph is in.
class Sampler {
public:
  explicit Sampler(Graph& graph) : graph_(graph) {}

  /// The newest value in each record's reach, picked from the whole column.
  View pick(View view, const Reach& reach);

  /// The same values. But where they are every k-th of a costly column, it samples that column's operands instead.
  View thin(View view, const Reach& reach);

  /// Says that all of a column's values are wanted anyway.
  void keep_whole(View view);

private:
  /// Value n is the view's value n * step.
  View every(View view, std::int64_t step, int& allowance);
  View recomputed(ColumnId id, std::int64_t step, std::int64_t phase, int& allowance);
  bool is_costly(ColumnId id);

  Graph& graph_;
  std::vector<bool> costly_;
  /// By column, step and phase.
  std::map<std::tuple<ColumnId, std::int64_t, std::int64_t>, View> recomputed_;
};

} // namespace rql::engine
