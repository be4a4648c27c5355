// Computes only the rows of a costly column that are kept, as under EVERY or behind `a - r`.
//
// A column that is read by nothing but samples of every k-th row is replaced with one column for each distinct sample:
//
//     sample(f(a, b))                    becomes   f(sample(a), sample(b))
//     sample(median(a : 100))            becomes   the same call, with the sample's step and phase
//
// Columns are visited before their operands, so the new samples move on towards the sources in the same sweep.
// Arithmetic is quicker than picking its operands' values, so it is only as costly as they are. A recurrence needs
// every row, and stops a sample. So does a ratio that is not whole.
#include <algorithm>
#include <map>
#include <unordered_set>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

/// A vector adds up so many neighbouring windows in the time that one window takes alone.
constexpr std::int64_t windows_at_once = 32;
/// Each distinct sample makes a copy of all the costly columns behind it.
constexpr std::size_t most_samples = 8;

/// The rows n * step + phase.
struct Kept {
  std::int64_t step, phase;
  auto operator<=>(const Kept&) const = default;
};

bool is_sampled(View view) { return view.parent().is(Kind::sample); }

bool is_floating_sum(Column column) {
  const auto aggregate = column.operation().find<Aggregate>(Key::aggregate);
  return !is_exact(column.type()) && (aggregate == Aggregate::sum || aggregate == Aggregate::avg);
}

bool is_costly(Column column, const std::unordered_set<Column>& costly) {
  const Expr operation = column.operation();
  if (operation.is(Kind::operate)) return !operation.has(Key::step);
  if (operation.is(Kind::aggregate_call))
    return !operation.has(Key::step) && (!operation.has(Key::aggregate) || is_floating_sum(column));

  // One that reads several shifts of costly columns would need those once for each phase.
  std::optional<std::int64_t> shift;
  bool calls = false;
  for (const Expr node : operation.walk<Expr>()) {
    if (!works_row_by_row(node)) return false;
    calls |= node.is(Kind::call);
    if (const View view = View::from(node); view && costly.contains(view.column()))
      if (std::exchange(shift, view.shift()).value_or(view.shift()) != view.shift()) return false;
  }
  return calls || shift;
}

bool is_worth_it(Column column, std::int64_t step) {
  // An operator's stride times the step must fit 64 bits.
  constexpr std::int64_t longest_step = std::int64_t{1} << 28;
  const Expr operation = column.operation();
  if (operation.is(Kind::operate)) return (step >= windows_at_once || operation.has(Key::count)) && step < longest_step;
  return step >= windows_at_once || !operation.is(Kind::aggregate_call) || !operation.has(Key::aggregate);
}

/// The views of a column by the rows that they keep; nothing unless all are in samples that are worth computing apart.
std::map<Kept, std::vector<View>> samples_of(Column column) {
  std::map<Kept, std::vector<View>> samples;
  for (const View view : column.readers()) {
    const Node sample = view.parent();
    if (!sample.is(Kind::sample) || sample.get<std::int64_t>(Key::divisor) != 1) return {};
    const auto step = sample.get<std::int64_t>(Key::step);
    if (!is_worth_it(column, step)) {
      remark(column, "all its rows are computed, because that is quicker than computing one in {} apart", step);
      return {};
    }
    samples[{step, ((view.shift() + sample.get<std::int64_t>(Key::phase)) % step + step) % step}].push_back(view);
  }
  double share = 0;
  for (const auto& [kept, views] : samples) share += 1 / static_cast<double>(kept.step);
  if (samples.size() <= most_samples && share <= 0.5) return samples;
  remark(column, "all its rows are computed, because too many of them are kept");
  return {};
}

/// `like` is a column at the rate of the result.
Column computed_at(Column column, Kept kept, Column like) {
  const Expr operation = column.operation().clone();
  if (!works_row_by_row(operation)) {
    operation.set(Key::step, kept.step).set(Key::phase, kept.phase);
  } else {
    for (const View view : operation.walk<View>(Kind::view)) {
      const Node sample = Node::create(Kind::sample, {view.clone()});
      sample.set(Key::step, kept.step).set(Key::divisor, 1).set(Key::phase, kept.phase);
      view.replace_with(like.add_beside(sample.as<Expr>()).view());
    }
  }
  return column.add_beside(operation).set(Key::interval, like.interval()).as<Column>();
}

void run(Plan plan) {
  if (plan.expressions(Kind::sample).empty()) return;
  std::vector<Column> columns;
  std::unordered_set<Column> costly;
  for (const Column column : columns_of(plan))
    if (is_costly(column, costly))
      costly.insert(columns.emplace_back(column));
    else if (column.operation().is(Kind::recurrence_call) && std::ranges::all_of(column.readers(), is_sampled))
      remark(column, "all its rows are computed, because each depends on those before it");

  for (auto column = columns.rbegin(); column != columns.rend(); ++column) {
    const std::map<Kept, std::vector<View>> samples = samples_of(*column);
    for (const auto& [kept, views] : samples) {
      remark(*column, "only one row in {} is computed", kept.step);
      const Column thinned = computed_at(*column, kept, Column::of(views[0]));
      if (const auto uses = column->find<Node>(Key::shared_with)) thinned.set(Key::shared_with, *uses);
      for (const View view : views) {
        const std::int64_t ahead = view.shift() + view.parent().get<std::int64_t>(Key::phase) - kept.phase;
        Column::of(view).replace_by(thinned, ahead / kept.step, view.slot());
      }
    }
    if (!samples.empty()) column->erase();
  }
}

} // namespace

RQL_PASS(.name = "computeKeptRecords", .summary = "Computes only the rows of a costly column that are kept.",
         .needs = {rql::property::columns}, .run = run, .level = 3)
