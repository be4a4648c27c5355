// A change in the last bit is enough to turn a comparison, to survive a cancellation, or to decide whether a sum of
// huge values overflows, and random plans are full of all three. So a pass is held to its tolerance only on data of
// ordinary size, and only at the first expression that it moves: one whose input and operands are the same to the bit.
#include "apps/verify/random/rounding.hpp"

#include <algorithm>
#include <cmath>

namespace rql::check {
namespace {

/// Each comes after its operands, and once.
void add_operations(const Term& term, std::vector<Term>& found) {
  for (const Term& operand : term.operands) add_operations(operand, found);
  if (!term.operands.empty() && std::ranges::count(found, term) == 0) found.push_back(term);
}

class Localiser {
public:
  Localiser(const Counterexample& trial, std::size_t part, Deployments& deployments, const Repertoire& repertoire)
      : trial_{trial.sketch, trial.query, of_ordinary_size(trial.data)}, part_(part), deployments_(deployments),
        repertoire_(repertoire) {}

  std::optional<Counterexample> run() {
    const std::optional<Difference> difference = compare(trial_.query).difference;
    if (!difference) return std::nullopt;
    // A user's query is judged as it stands, and so is a changed type, interval or clause.
    if (!trial_.sketch || !difference->subject.starts_with("record ")) return trial_;
    Sketch sketch = *trial_.sketch;
    const auto guilty = std::ranges::find(sketch.selects, difference->stream, &Select::name);
    sketch.selects.erase(guilty + 1, sketch.selects.end());
    Select select = sketch.selects.back();
    sketch.selects.back().rules.clear();

    std::vector<Term> operations;
    if (difference->field) {
      // An item with [_], or with several results, makes several fields.
      const bool is_uncertain = select.fields.size() == 1 || text_of(sketch).find("[_]") != std::string::npos;
      for (std::size_t field = 0; field < select.fields.size(); ++field)
        if (is_uncertain || field == *difference->field) add_operations(select.fields[field], operations);
      sketch.selects.pop_back();
    } else {
      for (const Select::Rule& rule : select.rules) add_operations(rule.condition, operations);
      select = {.name = select.name + "_rule", .from = {Term::Form::stream, select.name}};
    }
    return first_to_move(sketch, select, operations) ? std::move(found_) : trial_;
  }

private:
  Comparison compare(const Query& query) {
    Variants variants(deployments_, query);
    return Examination(variants, reading(trial_.data)).deviation_with(part_);
  }

  /// Looks at the input of a SELECT, and then at each of its operations alone. False if none of them moves.
  bool first_to_move(const Sketch& before, const Select& select, const std::vector<Term>& operations) {
    if (moves(before, {.name = select.name, .from = select.from})) return true;
    return std::ranges::any_of(operations, [&](const Term& operation) {
      // EVERY would hide most of the values of an operation that can do without it.
      Select alone{.name = select.name, .from = select.from, .fields = {operation}};
      if (moves(before, alone)) return true;
      alone.every = select.every;
      return select.every > 0 && moves(before, alone);
    });
  }

  bool moves(Sketch sketch, const Select& last) try {
    sketch.selects.push_back(last);
    const Query query = query_of(sketch, repertoire_);
    const Comparison comparison = compare(query);
    if (comparison.difference) found_ = {sketch, query, trial_.data};
    return comparison.difference || comparison.deviation.values > 0;
  } catch (const Error&) {
    return false;
  }

  Counterexample trial_;
  std::size_t part_;
  Deployments& deployments_;
  const Repertoire& repertoire_;
  std::optional<Counterexample> found_;
};

} // namespace

SourceData of_ordinary_size(SourceData data) {
  const auto tame = []<class Held>(Held& held) {
    if constexpr (std::is_floating_point_v<Held>) {
      const auto size = static_cast<double>(std::abs(held));
      if (!(size < 1e6) || (size > 0 && size < 1e-6)) held = std::signbit(held) ? Held(-1.5) : Held(2.25);
    }
  };
  for (auto& [name, table] : data)
    for (value::Scalar& each : table.values) std::visit(tame, each);
  return data;
}

std::optional<Counterexample> own_fault(const Counterexample& trial, std::size_t part, Deployments& deployments,
                                        const Repertoire& repertoire) {
  std::optional<Counterexample> found = Localiser(trial, part, deployments, repertoire).run();
  if (!found) return found;
  Variants variants(deployments, found->query);
  examine(variants, *found);
  return found;
}

} // namespace rql::check
