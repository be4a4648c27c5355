// The language's conversions and operators, expressed by the few recipes that have kernels.
#pragma once

#include <optional>
#include <span>

#include "core/engine/selection/graph.hpp"

namespace rql::engine {

/// Empty unless every view is a constant.
std::optional<std::vector<value::Scalar>> constants(const Graph& graph, std::span<const View> views);

std::int64_t widest(std::span<const View> views);

/// A STRING is not cut.
View convert(Graph& graph, View operand, Shape shape);

/// The value that a slot of this shape holds, once the operand is stored in it.
View stored(Graph& graph, View operand, Shape shape);

/// A BYTE: 1 where the operand is true, and 0 where it is false.
View truth(Graph& graph, View operand);

View apply(Graph& graph, Kind kind, std::span<const View> operands);

inline View apply(Graph& graph, Kind kind, View a, View b) {
  const View operands[] = {a, b};
  return apply(graph, kind, operands);
}

inline View integer(Graph& graph, std::int32_t value) { return graph.constant(value, {Type::integer}); }

} // namespace rql::engine
