#include "core/engine/lowering/sampling.hpp"

#include <optional>
#include <utility>

namespace rql::engine {
namespace {

/// The most columns that one sampling makes anew. This also bounds the depth of its recursion.
constexpr int most_recomputed = 128;

/// A vector adds up so many neighbouring windows in the time that one window takes alone.
constexpr std::int64_t windows_at_once = 32;

bool is_floating_sum(const Column& column) {
  const auto* const window = column.as<recipe::Window>();
  return window != nullptr && window->step == 1 && !is_exact(column.shape.type) &&
         (window->aggregate == Aggregate::sum || window->aggregate == Aggregate::avg);
}

/// Whether computing only every step-th value of a costly column is quicker than computing them all.
bool is_worth_thinning(const Column& column, std::int64_t step) {
  constexpr std::int64_t farthest = std::int64_t{1} << 60;
  if (const auto* const operate = column.as<recipe::Operate>())
    return (step >= windows_at_once || column.width > 1) && operate->ratio.operand < farthest / step;
  return step >= windows_at_once || !is_floating_sum(column);
}

} // namespace

View Sampler::pick(View view, const Reach& reach) {
  if (graph_.value_of(view) != nullptr) return view;
  view.offset += reach.offset;
  if (reach.ratio.result != 1) return graph_.add(recipe::Resample{reach.ratio, reach.newest_phase}, view.shape, {view});
  view.offset += reach.newest_phase;
  int none = 0;
  return every(view, reach.ratio.operand, none);
}

View Sampler::thin(View view, const Reach& reach) {
  if (graph_.value_of(view) != nullptr || reach.ratio.result != 1) return pick(view, reach);
  view.offset += reach.offset + reach.newest_phase;
  int allowance = most_recomputed;
  return every(view, reach.ratio.operand, allowance);
}

void Sampler::keep_whole(View view) {
  if (is_costly(view.column)) costly_[view.column] = false;
}

/// Taking every k-th value has only k phases. All else is a shift, so the taps of a decimating filter share them.
View Sampler::every(View view, std::int64_t step, int& allowance) {
  if (step == 1 || graph_.value_of(view) != nullptr) return view;
  const std::int64_t shift = saturated(floor_quotient(view.offset, step));
  const std::int64_t phase = view.offset - shift * step;
  const Column& column = graph_[view];
  const bool pays = allowance > 0 && is_costly(view.column) &&
                    is_worth_thinning(column.is<recipe::Pick>() ? graph_[column.operands[0]] : column, step);
  const View result = pays ? recomputed(view.column, step, phase, --allowance)
                           : graph_.add(recipe::Resample{{step}, phase}, view.shape, {{view.column, view.shape}});
  return {result.column, view.shape, result.offset + shift};
}

View Sampler::recomputed(ColumnId id, std::int64_t step, std::int64_t phase, int& allowance) {
  if (const auto known = recomputed_.find({id, step, phase}); known != recomputed_.end()) return known->second;
  Column column = graph_[{id}];
  View result;
  if (auto* const summarise = std::get_if<recipe::Summarise>(&column.recipe)) {
    summarise->windows.step = step;
    summarise->windows.phase = phase;
    const View sparse = graph_.add(column.recipe, column.shape, column.operands, static_cast<double>(step));
    result = graph_.add(recipe::Resample{{step}, phase}, column.shape, {sparse});
  } else if (auto* const window = std::get_if<recipe::Window>(&column.recipe)) {
    window->step = step;
    column.operands[0].offset += phase;
    result = graph_.add(column.recipe, column.shape, column.operands);
  } else if (auto* const operate = std::get_if<recipe::Operate>(&column.recipe)) {
    operate->step = step;
    operate->phase = phase;
    result = graph_.add_wide(column.recipe, column.width, column.operands);
  } else if (column.is<recipe::Pick>()) {
    // The slots of one record share its computation, so they cost no allowance.
    result =
        graph_.derive(column.recipe, column.shape, {recomputed(column.operands[0].column, step, phase, ++allowance)});
  } else {
    for (View& operand : column.operands)
      operand = every({operand.column, operand.shape, operand.offset + phase}, step, allowance);
    result = graph_.derive(column.recipe, column.shape, column.operands);
    graph_.share_blame(id, result);
  }
  return recomputed_[{id, step, phase}] = result;
}

/// Arithmetic is quicker than picking its operands' values, so it is only as costly as they are. And one that reads
/// several shifts of costly columns would need those once for each phase.
bool Sampler::is_costly(ColumnId id) {
  while (costly_.size() <= id) {
    const Column& column = graph_[{static_cast<ColumnId>(costly_.size())}];
    const auto* const summarise = column.as<recipe::Summarise>();
    bool costly =
        is_floating_sum(column) || (summarise != nullptr && summarise->prepared && summarise->windows.step == 1);
    if (const auto* const operate = column.as<recipe::Operate>()) costly = operate->step == 1;
    if (column.is<recipe::Pick>()) costly = costly_[column.operands[0].column];
    if (column.is<recipe::Convert, recipe::Apply, recipe::Call, recipe::Fold>()) {
      std::optional<std::int64_t> offset;
      bool has_one_shift = true;
      for (const View& operand : column.operands)
        if (costly_[operand.column])
          has_one_shift &= std::exchange(offset, operand.offset).value_or(operand.offset) == operand.offset;
      costly = has_one_shift && (offset || column.is<recipe::Call>());
    }
    costly_.push_back(costly);
  }
  return costly_[id];
}

} // namespace rql::engine
