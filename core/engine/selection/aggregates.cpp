#include "core/engine/selection/aggregates.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "core/base/diagnostic.hpp"
#include "core/engine/selection/operators.hpp"
#include "core/value/typing.hpp"

namespace rql::engine {
namespace {

/// Up to this width, comparing each value of a window is quicker than sliding.
constexpr std::int64_t narrow_window = 8;

bool adds(Aggregate aggregate) { return aggregate == Aggregate::sum || aggregate == Aggregate::avg; }

Shape result_shape(Aggregate aggregate, Shape input) {
  const value::Typing typing = value::aggregate_shape(aggregate, input);
  if (!typing) throw Error(Fault::plan, typing.refusal);
  return typing.shape;
}

/// The constant by which a term multiplies its other operand, if a fold can do that in its place. A weight must be
/// finite, so that the zero in a NULL row still adds nothing.
std::optional<double> weight_in(const Graph& graph, View term) {
  const Column& column = graph[term];
  const auto* const product = std::get_if<recipe::Apply>(&column.recipe);
  if (product == nullptr || product->kind != Kind::multiply || !product->by_constant) return std::nullopt;
  if (column.shape.type == Type::rational) return std::nullopt;
  const value::Scalar factor = value::convert(*graph.value_of(column.operands[1]), {Type::float64});
  const double* const weight = std::get_if<double>(&factor);
  return weight != nullptr && std::isfinite(*weight) ? std::optional(*weight) : std::nullopt;
}

/// The terms have one slot each.
View fold(Graph& graph, Aggregate aggregate, Shape shape, std::vector<View> terms,
          const std::vector<bool>& may_be_weighted = {}) {
  recipe::Fold recipe{aggregate, {}};
  std::vector<View> products;
  if (adds(aggregate))
    for (View& term : terms) {
      const bool may_be = !may_be_weighted.empty() && may_be_weighted[recipe.weights.size()];
      const std::optional<double> weight = may_be ? weight_in(graph, term) : std::nullopt;
      recipe.weights.push_back(weight.value_or(1));
      if (!weight) continue;
      products.push_back(term);
      term = graph[term].operands[0].shifted(term.offset);
      term.shape = shape;
    }
  const View result = graph.blamed(graph.derive(std::move(recipe), shape, std::move(terms)));
  if (shape.type == Type::rational)
    for (const View product : products) graph.absorb(result, product);
  return result;
}

View fold_all_slots(Graph& graph, Aggregate aggregate, Shape shape, std::vector<View> terms,
                    const std::vector<bool>& may_be_weighted = {}) {
  if (widest(terms) == 1) return fold(graph, aggregate, shape, std::move(terms), may_be_weighted);
  const View all = graph.stack(std::move(terms));
  const recipe::Fold recipe{aggregate, std::vector<double>(adds(aggregate) ? all.width : 0, 1)};
  return graph.blamed(graph.add_with_width(recipe, shape, {all}, 1));
}

// An aggregate skips a NULL, but a UINT that is no RATIONAL makes it NULL. So those are found separately.

View exceeds_rational(Graph& graph, View value) {
  return apply(graph, Kind::greater, value, integer(graph, std::numeric_limits<std::int32_t>::max()));
}

View as_term(Graph& graph, View test) { return convert(graph, truth(graph, test), {Type::rational}); }

/// Multiplies by 1 / (1 - excess), which is 1 or NULL.
View unless(Graph& graph, View excess, View result) {
  const View divisor = apply(graph, Kind::subtract, integer(graph, 1), convert(graph, excess, {Type::integer}));
  return apply(graph, Kind::multiply, result, apply(graph, Kind::divide, integer(graph, 1), divisor));
}

View slide(Graph& graph, Aggregate aggregate, View term, std::int64_t rows) {
  if (adds(aggregate) || rows > narrow_window || term.width > 1)
    return graph.blamed(graph.derive(recipe::Window{aggregate, rows}, term.shape, {term}));
  std::vector<View> newest_first;
  for (std::int64_t age = 0; age < rows; ++age) newest_first.push_back(term.shifted(-age));
  return fold(graph, aggregate, term.shape, std::move(newest_first));
}

} // namespace

View reduce(Graph& graph, Aggregate aggregate, std::span<const View> slots, const std::vector<bool>& are_within) {
  Shape highest;
  for (const View slot : slots) highest = value::higher(highest, slot.shape);
  const Shape shape = result_shape(aggregate, highest);

  std::vector<View> terms;
  std::vector<View> excesses;
  for (const View slot : slots) {
    terms.push_back(convert(graph, slot, shape));
    if (slot.shape.type == Type::uint && shape.type == Type::rational)
      excesses.push_back(as_term(graph, exceeds_rational(graph, slot)));
  }
  const View result = fold_all_slots(graph, aggregate, shape, std::move(terms), are_within);
  if (excesses.empty()) return result;
  excesses.push_back(graph.constant(Rational{}, shape));
  return unless(graph, fold_all_slots(graph, Aggregate::max, shape, std::move(excesses)), result);
}

View fold_with(Graph& graph, Aggregate aggregate, View argument, const std::function<View(Aggregate, View)>& fold) {
  const View term = convert(graph, argument, result_shape(aggregate, argument.shape));
  if (argument.shape.type != Type::uint) return fold(aggregate, term);
  const View excess = as_term(graph, exceeds_rational(graph, argument));
  const View result = fold(aggregate, term);
  return unless(graph, fold(Aggregate::max, excess), result);
}

View window(Graph& graph, Aggregate aggregate, View argument, std::int64_t rows) {
  if (rows == 1) return convert(graph, argument, result_shape(aggregate, argument.shape));
  return fold_with(graph, aggregate, argument,
                   [&](Aggregate each, View term) { return slide(graph, each, term, rows); });
}

} // namespace rql::engine
