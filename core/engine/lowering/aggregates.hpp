// Reducers and window aggregates as columns.
#pragma once

#include <span>

#include "core/engine/lowering/graph.hpp"

namespace rql::engine {

/// Folds the slots, from the first on. A sum of products with constants becomes one weighted fold.
View reduce(Graph& graph, Aggregate aggregate, std::span<const View> slots);

View window(Graph& graph, Aggregate aggregate, View argument, std::int64_t rows);

} // namespace rql::engine
