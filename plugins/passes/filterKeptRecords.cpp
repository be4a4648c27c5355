// Computes a filter of finite response only at the rows that are kept, as under EVERY or behind `a - r`:
//
//     sample(fir(x, taps)) {step, phase}      becomes      fir_every(finite(x), taps, step, phase)
//
// That is a stream operator, which remembers nothing, so threads and parts can start it anywhere. Its records are NULL
// where one of the values that they read is, which with `finite` is the rule of `fir`. The bundled `fir` keeps its
// bits.
#include <algorithm>

#include "common/calls.hpp"

namespace {

using namespace rql;

constexpr std::string_view kept_function = "rql.fir_every";

/// The share of the filter's rows that its readers keep; 1 unless each of them is a sample at a whole step.
double kept_share(Column filter) {
  // An operator's reach is computed in 64 bits.
  constexpr std::int64_t longest_step = std::int64_t{1} << 28;
  double share = 0;
  for (const View view : filter.readers()) {
    const Node sample = view.parent();
    if (!sample.is(Kind::sample) || sample.get<std::int64_t>(Key::divisor) != 1 ||
        sample.get<std::int64_t>(Key::step) >= longest_step || Column::of(view).width() != view.width())
      return 1;
    share +=
        static_cast<double>(view.width()) / static_cast<double>(filter.width() * sample.get<std::int64_t>(Key::step));
  }
  return share;
}

void filter_kept_rows(const StatedCall& filter) {
  const Expr real = Expr::unary(Kind::convert, filter.argument).set(Key::type, Type::float64).as<Expr>();
  const Column values = filter.column.add_beside(Expr::unary(Kind::finite, real));
  for (const View view : filter.column.readers()) {
    const Column sample = Column::of(view);
    const auto step = view.parent().get<std::int64_t>(Key::step);
    const std::int64_t ahead = view.shift() + view.parent().get<std::int64_t>(Key::phase);
    const std::int64_t phase = (ahead % step + step) % step;
    const Node slots = values.view().set(Key::slot, view.slot()).set(Key::count, view.width());
    const Node call =
        Node::create(Kind::operate,
                     {slots, Expr::setting(filter.facts.taps), Expr::setting(step), Expr::setting(phase)}, filter.call);
    call.set(Key::name, kept_function).set(Key::width, 1).set(Key::origin, filter.integer(Key::origin));
    call.set(Key::interval, filter.column.interval());
    const Column kept = filter.column.add_beside(call.as<Expr>()).set(Key::interval, sample.interval()).as<Column>();
    sample.replace_by(kept, (ahead - phase) / step);
  }
  filter.column.erase();
}

void run(Plan plan) {
  if (plan.expressions(Kind::sample).empty()) return;
  const auto most_products = static_cast<double>(plan.option<std::int64_t>("most_products"));
  for (const StatedCall& filter : stated_calls(plan, Kind::recurrence_call)) {
    const std::vector<View> readers = filter.column.readers();
    if (filter.facts.taps.empty() ||
        std::ranges::none_of(readers, [](View view) { return view.parent().is(Kind::sample); }))
      continue;
    const double share = kept_share(filter.column);
    if (share > 0.5) {
      remark(filter.call, "all its rows are computed, because more than half of them are read");
    } else if (share * static_cast<double>(filter.facts.taps.size()) > most_products) {
      remark(filter.call, "all its rows are computed, because with so many taps that is quicker by Fourier transforms");
    } else if (can_call(plan, kept_function, filter.call)) {
      remark(filter.call, "only the rows that are kept are filtered");
      filter_kept_rows(filter);
    }
  }
}

} // namespace

RQL_PASS(.name = "filterKeptRecords", .summary = "Computes a filter of finite response only at the rows that are kept.",
         .needs = {rql::property::columns},
         .options = {rql::option<std::int64_t>("most_products",
                                               "For each row of input. A costlier filter is left to convolveByFft.",
                                               "256")},
         .run = run, .level = 3, .inexact = true, .tolerance = 1e-12)
