#include "core/run/condition.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/host/declaration.hpp"
#include "core/host/names.hpp"
#include "core/pipeline/compile.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/streams.hpp"
#include "core/run/run.hpp"
#include "core/syntax/parser.hpp"

namespace rql::run {
namespace {

constexpr std::int64_t line_of_condition = 2;

/// The user sees the condition alone, and never the plan around it.
Diagnostic within_condition(Diagnostic problem, const SourceText& condition) {
  const std::string& text = condition.text;
  if (problem.place.line != line_of_condition)
    problem.place = {condition.name, 0, std::ssize(text) + 1, text, text.size(), 1};
  problem.place.line = 1;
  return problem;
}

/// A stored stream may have names that the condition could not spell, and two fields of one name.
plan::Plan plan_around(const SourceText& condition, const host::StreamFacts& stream, const Report& report) {
  const std::string source = host::name_for(stream.name, "stream");
  value::Schema schema = stream.schema;
  std::vector<std::string> names;
  for (const value::Field& field : schema) names.push_back(field.name);
  if (!std::ranges::all_of(names, host::is_name)) names = field_names(names);
  names = distinct_names(names);
  for (std::size_t i = 0; i < names.size(); ++i) schema[i].name = names[i];
  plan::Plan plan = syntax::parse(
      {condition.name, fmt::format("SELECT (\n{0}\n) STREAM {1}_where FROM {1} VOLATILE\n", condition.text, source)},
      report);
  std::vector<plan::NodeId> streams{
      host::declare_source(plan, source, schema, stream.interval != 0 ? stream.interval : 1)};
  for (const plan::NodeId query : plan.operands(plan.root())) streams.push_back(query);
  plan.set_operands(plan.root(), streams);
  return plan;
}

template <class T>
bool is_not_zero(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value != 0;
}

bool is_true(Type type, const std::byte* value) {
  switch (type) {
  case Type::byte: return is_not_zero<std::uint8_t>(value);
  case Type::float32: return is_not_zero<float>(value);
  case Type::float64: return is_not_zero<double>(value);
  // A RATIONAL starts with its numerator.
  default: return is_not_zero<std::int32_t>(value);
  }
}

} // namespace

host::StreamFacts facts_of(const plan::Plan& plan, plan::NodeId stream) {
  return {std::string(plan::name(plan, stream)), plan::schema(plan, stream), plan.fraction(stream, Key::interval),
          plan::axis_of(plan, stream)};
}

/// One thread's run of the plan. It is the run's source, which has the records on show, and its sink.
class Condition::Tester final : Sink {
public:
  explicit Tester(const Condition& condition)
      : condition_(condition),
        run_(
            *condition.plan_, condition.deployment_,
            {.supply = [this](const host::Declaration&) { return std::make_unique<Shown>(*this); }, .sinks = {this}},
            [](const Diagnostic&) {}, control_),
        verdicts_(run_.computation().target(condition.query_)) {}

  bool needs_other_records() {
    const engine::Program& program = run_.computation().program;
    std::vector<engine::Range> one(verdicts_.stream + 1);
    one.back() = {0, 1};
    return verdicts_.origin != 0 || program.has_recurrences() ||
           std::ranges::any_of(program.needs(one), [](engine::Range need) { return need.end > 1; });
  }

  std::vector<value::Records> select(const value::Records& records) {
    records_ = records;
    run_.computation().scheduler.skip_to(verdicts_.emission_time(records.first - 1));
    run_.advance_to(verdicts_.emission_time(records.first + static_cast<std::int64_t>(records.count) - 1));
    return std::exchange(kept_, {});
  }

private:
  struct Shown final : input::Source, input::Cursor {
    explicit Shown(const Tester& owner) : tester(owner) {}

    input::Supply reach(std::int64_t /*wanted*/) override { return {limits::records, false}; }
    std::unique_ptr<input::Cursor> cursor() override { return std::make_unique<Shown>(tester); }
    value::Records read(std::int64_t first, std::size_t count) override { return tester.part(first, count); }

    const Tester& tester;
  };

  value::Records part(std::int64_t first, std::size_t count) const {
    const std::size_t skipped = first - records_.first;
    return {first, count, records_.bytes + skipped * condition_.record_bytes_,
            records_.valid != nullptr ? records_.valid + skipped * condition_.slots_ : nullptr};
  }

  std::vector<Subscription> subscriptions() const override { return {{condition_.query_}}; }

  // A NULL is stored as zero, and so is not true.
  void take(const Results& results, std::any& /*draft*/) override {
    const value::Records verdicts = results.own_records(verdicts_);
    for (std::size_t each = 0; each < verdicts.count; ++each) {
      if (!is_true(condition_.verdict_type_, verdicts.bytes + each * verdicts_.record_bytes)) continue;
      const std::int64_t index = verdicts.index(each);
      if (kept_.empty() || kept_.back().index(kept_.back().count) != index) kept_.push_back(part(index, 0));
      ++kept_.back().count;
    }
  }

  const Condition& condition_;
  value::Records records_;
  std::vector<value::Records> kept_;
  Control control_;
  Run run_;
  const Target& verdicts_;
};

Condition::Condition(const pipeline::Deployment& deployment, const SourceText& condition,
                     const host::StreamFacts& stream, const Report& report)
    : deployment_(deployment), record_bytes_(value::record_bytes(stream.schema)),
      slots_(value::slot_count(stream.schema)) {
  const std::string& text = condition.text;
  if (text.find_first_of("\r\n") != std::string::npos) throw Error(Fault::usage, "the condition must be on one line");
  const Report relay = [&](const Diagnostic& remark) { report(within_condition(remark, condition)); };
  const auto refuse = [&](std::string message, std::string help) {
    return Error(Fault::plan, std::move(message), {condition.name, line_of_condition, 1, text, 0, text.size()},
                 {std::move(help)});
  };
  try {
    plan::Plan& plan = plan_.emplace(plan_around(condition, stream, relay));
    pipeline::run_passes(deployment, plan, {}, relay);
    query_ = plan.find(host::name_for(stream.name, "stream") + "_where");
    const value::Schema result = plan::schema(plan, query_);
    if (result.size() != 1 || result[0].shape.type == Type::string)
      throw refuse("the condition must give one number", "compare it with something, as in x > 0");
    verdict_type_ = result[0].shape.type;
    if (idle_.emplace_back(std::make_unique<Tester>(*this))->needs_other_records())
      throw refuse("the condition sees one record at a time, so it cannot look back or ahead",
                   "compute this as a field in the query, and name that field here");
  } catch (const Error& error) {
    std::vector<Diagnostic> problems;
    const std::string made = fmt::format("Stream '{}_where'", host::name_for(stream.name, "stream"));
    for (const Diagnostic& each : error.diagnostics())
      if (std::string& message = problems.emplace_back(within_condition(each, condition)).message;
          message.starts_with(made))
        message.replace(0, made.size(), fmt::format("The condition on '{}'", abridged(stream.name)));
    throw Error(error.fault(), std::move(problems));
  }
}

Condition::~Condition() = default;

std::vector<value::Records> Condition::select(const value::Records& records) {
  if (records.count == 0) return {};
  std::unique_ptr<Tester> tester;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    tester = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!tester) tester = std::make_unique<Tester>(*this);
  std::vector<value::Records> kept = tester->select(records);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(tester));
  return kept;
}

} // namespace rql::run
