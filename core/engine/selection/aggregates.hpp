// Reducers and window aggregates as columns.
#pragma once

#include <functional>
#include <span>

#include "core/engine/selection/graph.hpp"

namespace rql::engine {

/// Folds the slots, from the first on. A product with a constant that the plan has within the fold becomes a weight.
View reduce(Graph& graph, Aggregate aggregate, std::span<const View> slots, const std::vector<bool>& are_within);

/// Types a built-in aggregate over time. `fold` makes the column that folds a term, which has the type of the result.
View fold_with(Graph& graph, Aggregate aggregate, View argument, const std::function<View(Aggregate, View)>& fold);

View window(Graph& graph, Aggregate aggregate, View argument, std::int64_t rows);

} // namespace rql::engine
