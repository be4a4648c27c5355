// The second run goes at its own pace, on as many threads as it is given. Each time it hands over results, the first is
// stepped to the same time, and the records that both have are compared and dropped.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <unordered_map>

#include <fmt/format.h>
#include <rql/convert.hpp>

#include "apps/verify/comparison.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/streams.hpp"
#include "core/run/run.hpp"
#include "core/run/targets.hpp"
#include "core/value/scalar.hpp"

namespace rql::check {
namespace {

/// How far one floating field strays. Whether that is too far is known only at the end, with its scale.
struct Drift {
  double scale = 0;
  double largest = 0;
  Difference where = {};
};

/// What one side has computed of a stream and the other has not yet.
struct Backlog {
  run::Target target;
  value::Schema schema;
  input::Batch records{schema};
  std::int64_t first = target.origin;
  /// The index, and the position of the rule.
  std::vector<std::pair<std::int64_t, std::size_t>> firings = {};
  /// By field, if there is a tolerance.
  std::vector<Drift> drifts = {};

  std::int64_t end() const { return first + static_cast<std::int64_t>(records.size()); }

  void drop(std::size_t count) {
    input::Batch rest(schema);
    rest.append(records.view(0, count, records.size() - count));
    records = std::move(rest);
    first += static_cast<std::int64_t>(count);
    std::erase_if(firings, [&](const auto& firing) { return firing.first < first; });
  }
};

/// A run of one of the two plans, and the sink that keeps its results.
struct Side final : run::Sink {
  Side(const plan::Plan& compiled, const pipeline::Deployment& deployment, run::Options options, const Report& report)
      : plan(compiled) {
    options.sinks = {this};
    running.emplace(plan, deployment, std::move(options), report, control);
  }

  std::vector<run::Subscription> subscriptions() const override {
    std::vector<run::Subscription> all = run::every_query(plan);
    for (run::Subscription& each : all) each.firings = !plan::rules(plan, each.stream).empty();
    return all;
  }

  void open(const run::Computation& computation) override {
    for (const run::Target& target : computation.targets) {
      positions.emplace(target.name, backlogs.size());
      backlogs.push_back({target, plan::schema(plan, target.node)});
    }
  }

  void take(const run::Results& results, std::any& /*draft*/) override {
    for (Backlog& backlog : backlogs) {
      const run::Target& target = backlog.target;
      input::Batch room(backlog.schema);
      backlog.records.append(run::at_every_index(results, target, backlog.schema, room));
      for (std::size_t rule = 0; rule < plan::rules(plan, target.node).size(); ++rule)
        for (const std::int64_t index : results.firings(target, rule, results.own(target)))
          backlog.firings.emplace_back(index, rule);
      std::ranges::sort(backlog.firings);
    }
    if (after_taking) after_taking(results.time);
  }

  const plan::Plan& plan;
  /// Producers come first, so a cause is found before its effects.
  std::vector<Backlog> backlogs;
  std::unordered_map<std::string_view, std::size_t> positions;
  std::function<void(const Fraction& time)> after_taking;
  bool is_finished = false;
  run::Control control;
  std::optional<run::Run> running;
};

/// Not finite unless it is a floating number.
double as_real(Shape shape, const std::byte* bytes, bool valid) {
  if (!valid || (shape.type != Type::float32 && shape.type != Type::float64)) return NAN;
  return std::get<double>(value::convert(value::load(bytes, shape), {Type::float64}));
}

run::Options divided(run::Options options, const Manner& manner) {
  options.threads = manner.threads;
  options.tuning.batch = manner.batch;
  options.share_unit = manner.share_unit;
  return options;
}

class Comparer {
public:
  Comparer(const plan::Plan& first, const plan::Plan& second, const pipeline::Deployment& deployment,
           const run::Options& options, const Manner& manner, const Report& report)
      : first_(first, deployment, divided(options, {}), report),
        second_(second, manner.deployment != nullptr ? *manner.deployment : deployment, divided(options, manner),
                [](const Diagnostic&) {}),
        lengths_must_agree_(options.ending == run::Ending::input && !options.ticks), tolerance_(manner.tolerance) {}

  Comparison compare() {
    second_.after_taking = [this](const Fraction& time) {
      while (!result_.difference && !first_.is_finished && first_.running->now() < time) step_first();
      compare_backlogs();
      if (result_.difference) second_.control.stop();
    };
    second_.is_finished = second_.running->proceed();
    while (!result_.difference && !first_.is_finished) step_first();
    compare_backlogs();
    for (Backlog& stream : first_.backlogs) judge_drifts(stream);
    return std::move(result_);
  }

private:
  void judge_drifts(Backlog& stream) {
    if (stream.drifts.empty()) return;
    // The slots of a spectrum are one result, in which a weak bin is only as exact as the strongest allows.
    const bool is_one_result = plan::axis_of(first_.plan, stream.target.node).has_value();
    const double greatest = std::ranges::max(stream.drifts, {}, &Drift::scale).scale;
    for (Drift& drift : stream.drifts) {
      if (drift.largest == 0) continue;
      const double share = drift.largest / (is_one_result ? greatest : drift.scale);
      result_.deviation.add({.largest = drift.largest, .where = drift.where, .share = share});
      if (share > tolerance_ && !result_.difference) result_.difference = drift.where;
    }
  }

  void step_first() {
    first_.is_finished = !first_.running->step();
    if (first_.is_finished) first_.running->finish();
    compare_backlogs();
  }

  void compare_backlogs() {
    for (Backlog& a : first_.backlogs) {
      if (result_.difference) return;
      Backlog& b = second_.backlogs[second_.positions.at(a.target.name)];
      if (const std::size_t count = std::min(a.records.size(), b.records.size()); count > 0) {
        compare_records(a, a.records.view(a.first, 0, count), b.records.view(b.first, 0, count));
        if (!result_.difference) compare_firings(a, b);
        result_.records += static_cast<std::int64_t>(count);
        a.drop(count);
        b.drop(count);
      }
      const bool a_is_longer = a.end() > b.end();
      if (!result_.difference && lengths_must_agree_ && a.end() != b.end() &&
          (a_is_longer ? second_ : first_).is_finished)
        result_.difference = {std::string(a.target.name), fmt::format("record {}", a.first),
                              a_is_longer ? "exists" : "is missing", a_is_longer ? "is missing" : "exists"};
    }
  }

  void compare_records(Backlog& stream, value::Records a, value::Records b) {
    if (tolerance_ > 0) stream.drifts.resize(stream.schema.size());
    if (tolerance_ == 0 && a.valid == nullptr && b.valid == nullptr &&
        std::memcmp(a.bytes, b.bytes, a.count * stream.records.record_bytes()) == 0)
      return;
    for (std::size_t slot = 0, at = 0; slot < a.count * stream.schema.size() && !result_.difference; ++slot) {
      const std::size_t field = slot % stream.schema.size();
      const Shape shape = stream.schema[field].shape;
      const std::byte* const in_a = a.bytes + at;
      const std::byte* const in_b = b.bytes + at;
      const bool a_valid = a.valid == nullptr || a.valid[slot] != 0;
      const bool b_valid = b.valid == nullptr || b.valid[slot] != 0;
      at += shape.bytes();
      const double reference = tolerance_ > 0 ? as_real(shape, in_b, b_valid) : NAN;
      if (std::isfinite(reference))
        stream.drifts[field].scale = std::max(stream.drifts[field].scale, std::abs(reference));
      if (a_valid == b_valid && std::memcmp(in_a, in_b, shape.bytes()) == 0) continue;
      Difference difference{
          std::string(stream.target.name),
          fmt::format("record {}, field '{}'", a.first + slot / stream.schema.size(), stream.schema[field].name),
          shown(shape, in_a, a_valid), shown(shape, in_b, b_valid), field};
      if (difference.first == difference.second) continue;
      ++result_.deviation.values;
      if (const double gap = std::abs(as_real(shape, in_a, a_valid) - reference); !std::isfinite(gap)) {
        result_.difference = std::move(difference);
      } else if (Drift& drift = stream.drifts[field]; gap > drift.largest) {
        drift = {drift.scale, gap, std::move(difference)};
      }
    }
  }

  void compare_firings(const Backlog& a, const Backlog& b) {
    const std::pair none(std::min(a.end(), b.end()), std::size_t{0});
    const auto [in_a, in_b] = std::ranges::mismatch(a.firings, b.firings);
    const auto next_a = in_a == a.firings.end() ? none : *in_a;
    const auto next_b = in_b == b.firings.end() ? none : *in_b;
    const auto [index, rule] = std::min(next_a, next_b);
    if (index >= none.first) return;
    // A value that has moved within its tolerance may have crossed a threshold.
    if (std::ranges::any_of(a.drifts, [](const Drift& drift) { return drift.largest > 0; }))
      return result_.deviation.add({.changes_firings = true});
    const plan::Plan& plan = first_.plan;
    result_.difference = {
        std::string(a.target.name),
        fmt::format("record {}, rule '{}'", index, plan::name(plan, plan::rules(plan, a.target.node)[rule])),
        next_a < next_b ? "fires" : "does not fire", next_a < next_b ? "does not fire" : "fires"};
  }

  Side first_;
  Side second_;
  bool lengths_must_agree_;
  double tolerance_;
  Comparison result_;
};

} // namespace

void Deviation::add(const Deviation& other) {
  values += other.values;
  changes_firings |= other.changes_firings;
  if (other.share <= share) return;
  largest = other.largest;
  where = other.where;
  share = other.share;
}

std::string shown(Shape shape, const std::byte* bytes, bool valid) {
  const auto text_of_value = []<class Held>(const Held& held) -> std::string {
    if constexpr (std::is_floating_point_v<Held>) {
      return std::isnan(held) ? "nan" : fmt::to_string(held);
    } else if constexpr (std::is_integral_v<Held>) {
      return fmt::to_string(+held);
    } else if constexpr (std::is_same_v<Held, Rational>) {
      return to_text(held);
    } else if constexpr (std::is_same_v<Held, std::string>) {
      return "'" + held + "'";
    } else {
      return "NULL";
    }
  };
  return std::visit(text_of_value, valid ? value::load(bytes, shape) : value::Scalar());
}

Comparison compare_runs(const plan::Plan& first, const plan::Plan& second, const pipeline::Deployment& deployment,
                        const run::Options& options, const Manner& manner, const Report& report) {
  if (auto difference = compare_outlines(first, second)) return {std::move(difference)};
  return Comparer(first, second, deployment, options, manner, report).compare();
}

} // namespace rql::check
