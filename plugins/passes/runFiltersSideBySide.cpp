// Runs recursive filters that have equally many sections four at a time, in the lanes of a vector:
//
//     y0 = bandpass(x, 10, 20)  ...  y3 = bandpass(z, 40, 50)      becomes      y = sosbank(stack(x, ..., z), ...)
//
// The old columns' readers then view one slot of the new one. Where they all go on in the same way, as with
// `rms(y0) ... rms(y3)`, that is done to all slots at once too. Bundled filters keep their bits.
//
// A row of the bank needs a row of each argument. So filters go together only if they wait for the same input, and none
// ends earlier or runs later than it did. Nor may one depend on another. The slots of a column that is wide already are
// side by side without this pass.
#include <set>
#include <unordered_map>

#include "common/calls.hpp"

namespace {

using namespace rql;

constexpr std::string_view bank_function = "rql.sosbank";
constexpr std::size_t lanes = 4;

/// What a row of a column waits for.
struct Dependence {
  /// Sources and columns, by name, each with the shift at which it is read.
  std::set<std::pair<std::string, std::int64_t>> inputs;
  /// The most recurrences on any way from the sources. Filters that have the same number cannot depend on each other.
  std::int64_t depth = 0;

  auto operator<=>(const Dependence&) const = default;
};

std::unordered_map<Column, Dependence> dependences_of(Plan plan) {
  constexpr std::size_t most_inputs = 8;
  std::unordered_map<Column, Dependence> all;
  for (const Column column : columns_of(plan)) {
    const Expr operation = column.operation();
    Dependence own;
    bool keeps_rows = true;
    for (const Expr node : operation.walk<Expr>()) {
      keeps_rows &= works_row_by_row(node) || node.is(Kind::recurrence_call) || node.is(Kind::record_index);
      const View view = View::from(node);
      if (!view) continue;
      const Dependence& read = all.at(view.column());
      own.depth = std::max(own.depth, read.depth);
      for (const auto& [name, shift] : read.inputs) own.inputs.emplace(name, shift + view.shift());
    }
    if (operation.is(Kind::recurrence_call)) ++own.depth;
    if (operation.is(Kind::load)) {
      own.inputs = {{format("source {}", operation.get<std::string_view>(Key::stream)), 0}};
    } else if (!keeps_rows || own.inputs.size() > most_inputs) {
      own.inputs = {{format("column {}", column.get<std::string_view>(Key::name)), 0}};
    }
    all.emplace(column, std::move(own));
  }
  return all;
}

/// If an aggregate that takes all slots is applied to each slot of the bank, it is applied to the bank instead.
void widen_readers(Column bank) {
  std::unordered_map<Expr, std::map<std::int64_t, Column>, SameTree, SameTree> slots_by_call;
  std::vector<Expr> wide_calls;
  for (const View view : bank.readers()) {
    const Expr call = view.parent().as<Expr>();
    if (!call.is(Kind::aggregate_call) || call.operand_count() != 1 || !call.parent().is(Kind::column) ||
        Column::of(call).width() != 1 || !takes_all_slots(call))
      continue;
    const Expr wide = call.clone();
    wide.operand(0).set(Key::slot, 0).set(Key::count, bank.width());
    if (!slots_by_call.contains(wide)) wide_calls.push_back(wide);
    slots_by_call[wide].emplace(view.slot(), Column::of(call));
  }
  for (const Expr wide : wide_calls) {
    const std::map<std::int64_t, Column>& slots = slots_by_call.at(wide);
    if (std::ssize(slots) != bank.width()) continue;
    const Column all = slots.at(0).add_beside(wide.clone());
    for (const auto& [slot, column] : slots) absorb(all, column, slot);
  }
}

void run_together(std::span<const StatedCall> filters) {
  std::vector<Node> arguments;
  std::vector<double> sections;
  for (const StatedCall& each : filters) {
    remark(each.call, "it runs in one vector with {} other {}", filters.size() - 1,
           filters.size() == 2 ? "filter" : "filters");
    arguments.push_back(Expr::unary(Kind::convert, each.argument).set(Key::type, Type::float64));
    sections.insert(sections.end(), each.facts.sections.begin(), each.facts.sections.end());
  }
  const StatedCall& first = filters[0];
  const Column stacked = first.column.add_beside(Node::create(Kind::stack, arguments, first.call).as<Expr>());
  const Column bank = first.column.add_beside(
      call_like(first.call, bank_function, {stacked.view(), Expr::setting(sections), Expr::setting(filters.size())}));
  for (std::size_t slot = 0; slot < filters.size(); ++slot)
    absorb(bank, filters[slot].column, static_cast<std::int64_t>(slot));
  widen_readers(bank);
}

/// A filter that runs alone has four of its own sections in a vector. The more of those lanes it fills, the more
/// filters it takes to pay for stacking their arguments and picking their results.
std::size_t fewest_worthwhile(const StatedCall& filter) { return filter.facts.sections.size() <= 2 * 6 ? 3 : lanes; }

void run(Plan plan) {
  std::vector<StatedCall> filters = stated_calls(plan, Kind::recurrence_call);
  std::erase_if(filters,
                [](const StatedCall& each) { return each.facts.sections.empty() || each.column.width() != 1; });
  if (filters.size() < 2) return;

  const std::unordered_map<Column, Dependence> dependences = dependences_of(plan);
  std::map<std::tuple<Dependence, Fraction, std::int64_t, std::size_t>, std::vector<StatedCall>> groups;
  for (StatedCall& each : filters)
    groups[{dependences.at(each.column), each.column.interval(), each.integer(Key::origin), each.facts.sections.size()}]
        .push_back(std::move(each));

  for (const auto& [likeness, group] : groups)
    for (std::size_t first = 0; first < group.size(); first += lanes) {
      const auto some = std::span(group).subspan(first, std::min(lanes, group.size() - first));
      if (some.size() < fewest_worthwhile(some[0])) {
        for (const StatedCall& each : some)
          remark(each.call, "it runs alone, because too few filters have as many sections and wait for the same input");
      } else if (can_call(plan, bank_function, some[0].call)) {
        run_together(some);
      }
    }
}

} // namespace

RQL_PASS(.name = "runFiltersSideBySide", .summary = "Runs like recursive filters in the lanes of a vector.",
         .needs = {rql::property::columns}, .run = run, .level = 3, .inexact = true, .tolerance = 1e-12)
