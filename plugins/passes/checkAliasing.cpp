// Warns where every k-th row is kept of a signal that is known to have frequencies above half the new rate.
//
// A signal's band is known from the facts of the filters that made it. A linear filter adds no frequency, and nor do a
// conversion, a product with a constant or a sum. Of anything else nothing is known, and so nothing is said: sources
// are often sampled far above their band. Nor is anything said if the rows between are read too, as by a window.
#include <cmath>
#include <set>
#include <unordered_map>

#include "common/calls.hpp"

namespace {

using namespace rql;

/// The highest frequency in a signal, in hertz.
using Top = std::optional<double>;

class Bands {
public:
  void add(Column column) {
    const Top top =
        fold<Top>(column.operation(), [&](Expr node, std::span<const Top> operands) { return top_of(node, operands); });
    if (top) tops_.emplace(column, *top);
  }

  Top operator[](Column column) const {
    const auto found = tops_.find(column);
    return found != tops_.end() ? Top(found->second) : std::nullopt;
  }

private:
  Top top_of(Expr node, std::span<const Top> operands) const {
    switch (node.kind()) {
    case Kind::constant: return 0;
    case Kind::view: return (*this)[node.as<View>().column()];
    case Kind::convert:
    case Kind::finite:
    case Kind::negate: return operands[0];
    case Kind::add:
    case Kind::subtract: return operands[0] && operands[1] ? std::max(operands[0], operands[1]) : std::nullopt;
    case Kind::multiply: return operands[0] == 0 ? operands[1] : operands[1] == 0 ? operands[0] : std::nullopt;
    case Kind::divide: return operands[1] == 0 ? operands[0] : std::nullopt;
    case Kind::recurrence_call:
    case Kind::aggregate_call:
    case Kind::operate: return node.has(Key::step) ? std::nullopt : top_of_call(node.facts(), operands[0]);
    default: return std::nullopt;
    }
  }

  /// A linear filter that does not state its band may be just the one that removes what is too high.
  static Top top_of_call(const Facts& facts, Top argument) {
    if (!facts.band) return std::nullopt;
    const bool is_linear = !facts.sections.empty() || !facts.taps.empty();
    return is_linear && argument ? std::min(*argument, facts.band->high) : facts.band->high;
  }

  std::unordered_map<Column, double> tops_;
};

/// The samples of a column at a whole step, but for those beside which others keep the rows between.
std::vector<Column> lone_samples(Column column) {
  std::map<std::int64_t, std::map<std::int64_t, Column>> by_step_and_phase;
  for (const View view : column.readers()) {
    const Node sample = view.parent();
    if (!sample.is(Kind::sample) || sample.get<std::int64_t>(Key::divisor) != 1) continue;
    const auto step = sample.get<std::int64_t>(Key::step);
    const std::int64_t ahead = view.shift() + sample.get<std::int64_t>(Key::phase);
    by_step_and_phase[step].emplace((ahead % step + step) % step, Column::of(view));
  }
  std::vector<Column> samples;
  for (const auto& [step, phases] : by_step_and_phase)
    if (step > 1 && phases.size() == 1) samples.push_back(phases.begin()->second);
  return samples;
}

void run(Plan plan) {
  if (plan.expressions(Kind::sample).empty()) return;
  Bands bands;
  std::set<std::string_view> warned;
  for (const Column column : columns_of(plan)) {
    bands.add(column);
    const Top top = bands[column];
    if (!top) continue;
    for (const Column sample : lone_samples(column)) {
      const double rate = (1 / sample.interval()).to_double();
      if (*top <= rate / 2 * (1 + 1e-12) || !warned.insert(sample.stream()).second) continue;
      warning(sample,
              "a signal with frequencies up to {} Hz is kept at {} records a second, so those above {} Hz come back as "
              "false low ones",
              *top, rate, rate / 2)
          .help("this is aliasing: filter to below {} Hz first, or lower the rate with resample", rate / 2);
    }
  }
}

} // namespace

RQL_PASS(.name = "checkAliasing", .summary = "Warns where too few records are kept for a signal's known band.",
         .needs = {rql::property::columns}, .run = run, .level = 3)
