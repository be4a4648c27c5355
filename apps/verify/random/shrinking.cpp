// Cutting a counterexample down: first the plan, then the records, then the values.
#include <algorithm>
#include <bit>
#include <utility>

#include "apps/verify/random/rounding.hpp"
#include "apps/verify/random/simpler.hpp"
#include "apps/verify/random/trial.hpp"

namespace rql::check {
namespace {

/// A simpler plan often needs other data to show the fault.
constexpr int fresh_data_tries = 6;
constexpr std::int64_t most_cuts_of_data = 2000;
constexpr std::size_t most_values_to_simplify = 60;

/// Each source that was there before keeps its records. It can only have lost columns.
SourceData carried_over(const SourceData& old, SourceData fresh) {
  for (auto& [name, table] : fresh) {
    if (!old.contains(name)) continue;
    const Table& before = old.at(name);
    const std::size_t records = before.records();
    table.values.resize(records * table.width(), {});
    for (std::size_t slot = 0; slot < table.schema.size(); ++slot) {
      const auto old_slot = std::ranges::find(before.schema, table.schema[slot]) - before.schema.begin();
      for (std::size_t record = 0; record < records; ++record)
        table.values[record * table.width() + slot] = before.values[record * before.width() + old_slot];
    }
  }
  return fresh;
}

class Shrinker {
public:
  Shrinker(Counterexample example, Deployments& deployments, const Repertoire& repertoire)
      : best_(std::move(example)), deployments_(deployments), repertoire_(repertoire) {}

  Counterexample shrink() {
    if (best_.sketch) {
      prefer_plain_witness();
      while (simplify_plan()) {
      }
      tidy_names();
    }
    Variants variants(deployments_, best_.query);
    cut_records(variants);
    simplify_values(variants);
    Counterexample result{best_.sketch, best_.query, best_.data};
    examine(variants, result);
    // An unsteady plugin need not fail again.
    return result.failure || result.findings.show_a_fault() ? result : best_;
  }

private:
  bool goes_wrong(Variants& variants, const SourceData& data) const try {
    Examination examination(variants, reading(data));
    if (best_.failure) return examination.failing_part() == best_.failure->first;
    if (best_.findings.witness)
      return examination.disagree(best_.findings.witness->first, best_.findings.witness->second);
    return examination.findings(false).unsteadiness.has_value();
  } catch (const Error&) {
    return false;
  }

  /// A fault that showed only with another part off may show by itself in a plan that gives that part nothing to do.
  void prefer_plain_witness() {
    const std::vector<Verdict>& verdicts = best_.findings.verdicts;
    const auto guilty = std::ranges::find(verdicts, Verdict::Kind::differs, &Verdict::kind);
    if (guilty == verdicts.end() || guilty->only_without.empty()) return;
    Choice without = deployments_.exact_ones();
    without[guilty - verdicts.begin()] = false;
    const auto first_found = std::exchange(best_.findings.witness, {{deployments_.exact_ones(), without}});
    if (!simplify_plan()) best_.findings.witness = first_found;
  }

  /// Sources become a, b, c and their columns x, y, z again, whatever was cut from between them.
  void tidy_names() {
    std::map<std::string, std::string> renamed;
    SourceData data;
    for (Declaration& each : best_.sketch->declarations) {
      const std::string name(1, static_cast<char>('a' + renamed.size()));
      for (std::size_t slot = 0; slot < each.columns.size(); ++slot) each.columns[slot].name = column_name(slot);
      data[name] = {each.columns, best_.data.at(each.name).values};
      renamed[std::exchange(each.name, name)] = name;
    }
    for (Select& select : best_.sketch->selects)
      for (Term* top : select.terms())
        for_each_term(*top, [&](Term& part) {
          const bool names_a_stream = part.form == Term::Form::stream || part.form == Term::Form::slot;
          if (names_a_stream && renamed.contains(part.name)) part.name = renamed.at(part.name);
        });
    best_.data = std::move(data);
    best_.query = query_of(*best_.sketch, repertoire_);
  }

  /// Goes once through the simpler plans, and takes each that will do. Gives whether any did.
  bool simplify_plan() {
    const auto candidates = [this] {
      Variants variants(deployments_, best_.query);
      return simpler_sketches(*best_.sketch, variants.with(deployments_.none()).plan);
    };
    bool improved = false;
    std::vector<Sketch> simpler = candidates();
    for (std::size_t next = 0; next < simpler.size();) {
      if (adopt(simpler[next])) {
        improved = true;
        simpler = candidates();
      } else {
        ++next;
      }
    }
    return improved;
  }

  bool concerns_a_tolerance() const {
    const auto& witness = best_.findings.witness;
    for (std::size_t part = 0; witness && part < witness->first.size(); ++part)
      if (deployments_.parts()[part].is_inexact && witness->first[part] != witness->second[part]) return true;
    return false;
  }

  bool adopt(const Sketch& sketch) try {
    Variants variants(deployments_, query_of(sketch, repertoire_));
    const auto& witness = best_.findings.witness;
    if (witness && variants.with(witness->first).hash == variants.with(witness->second).hash) return false;
    const plan::Plan& plain = variants.with(deployments_.none()).plan;
    for (int attempt = 0; attempt <= fresh_data_tries; ++attempt) {
      SourceData data = random_data(dice_, plain);
      if (concerns_a_tolerance()) data = of_ordinary_size(std::move(data));
      if (attempt == 0) data = carried_over(best_.data, std::move(data));
      if (!goes_wrong(variants, data)) continue;
      best_.sketch = sketch;
      best_.query = variants.query();
      best_.data = std::move(data);
      return true;
    }
    return false;
  } catch (const Error&) {
    return false;
  }

  /// Removes ever shorter runs of records: from all sources at once, which keeps those of one rate in step, and from
  /// each alone.
  void cut_records(Variants& variants) {
    std::vector<std::string> targets;
    std::size_t longest = 0;
    for (const auto& [name, table] : best_.data) {
      targets.push_back(name);
      longest = std::max(longest, table.records());
    }
    if (targets.size() > 1) targets.insert(targets.begin(), "");
    std::int64_t cuts = 0;
    for (std::size_t length = std::bit_floor(longest); length > 0; length /= 2)
      for (const std::string& target : targets)
        for (std::size_t first = (longest - 1) / length * length; first < longest; first -= length) {
          SourceData data = best_.data;
          if (!cut(data, target, first, length)) continue;
          if (++cuts > most_cuts_of_data) return;
          if (goes_wrong(variants, data)) best_.data = std::move(data);
        }
  }

  /// A file of one record beside others is a constant that repeats, so that is not left. Gives whether anything went.
  static bool cut(SourceData& data, const std::string& target, std::size_t first, std::size_t length) {
    bool changed = false;
    for (auto& [name, table] : data) {
      const std::size_t spare = table.records() - (data.size() > 1 ? 2 : 1);
      if ((!target.empty() && name != target) || first >= table.records() || spare == 0) continue;
      const auto start = table.values.begin() + static_cast<std::ptrdiff_t>(first * table.width());
      table.values.erase(start, start + static_cast<std::ptrdiff_t>(std::min({length, spare, table.records() - first}) *
                                                                    table.width()));
      changed = true;
    }
    return changed;
  }

  void simplify_values(Variants& variants) {
    for (auto& [name, table] : best_.data) {
      if (table.values.size() > most_values_to_simplify || table.width() != table.schema.size()) continue;
      for (std::size_t at = 0; at < table.values.size(); ++at) {
        const value::Scalar original = table.values[at];
        const Shape shape = table.schema[at % table.width()].shape;
        for (const std::int32_t plain : {0, 1, 2, 3, -1, 5, 7}) {
          table.values[at] = value::convert(plain, shape);
          const bool fits = shape.type != Type::string || plain >= 0;
          if (fits && !value::is_null(table.values[at]) && goes_wrong(variants, best_.data)) break;
          table.values[at] = original;
        }
      }
    }
  }

  Counterexample best_;
  Deployments& deployments_;
  const Repertoire& repertoire_;
  Dice dice_{0};
};

} // namespace

Counterexample shrunk(Counterexample example, Deployments& deployments, const Repertoire& repertoire) {
  return Shrinker(std::move(example), deployments, repertoire).shrink();
}

} // namespace rql::check
