#include "core/run/condition.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/core.h>

#include "core/host/declaration.hpp"
#include "core/host/names.hpp"
#include "core/pipeline/compile.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/parser.hpp"

namespace rql::run {
namespace {

constexpr std::int64_t line_of_condition = 3;

/// The user sees the condition alone, and never the plan around it.
Diagnostic within_condition(Diagnostic problem, const SourceText& condition) {
  const std::string& text = condition.text;
  if (problem.place.line != line_of_condition)
    problem.place = {condition.name, 0, std::ssize(text) + 1, text, text.size(), 1};
  problem.place.line = 1;
  return problem;
}

/// A stored stream may have what no DECLARE can say: any name, two fields of one name, or a RATIONAL.
plan::Plan plan_around(const SourceText& condition, const host::StreamFacts& stream, const Report& report) {
  host::Declaration source{host::name_for(stream.name, "stream"), stream.schema,
                           stream.interval != 0 ? stream.interval : 1, condition.name};
  std::vector<std::string> names;
  for (const value::Field& field : stream.schema) names.push_back(field.name);
  if (!std::ranges::all_of(names, host::is_name)) names = field_names(names);
  names = distinct_names(names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    source.schema[i].name = names[i];
    if (source.schema[i].shape.type == Type::rational) source.schema[i].shape = {Type::float64};
  }
  plan::Plan plan =
      syntax::parse({condition.name, fmt::format("{0}\nSELECT (\n{1}\n) STREAM {2}_where FROM {2} VOLATILE\n",
                                                 source.to_string(), condition.text, source.stream)},
                    report);
  for (std::size_t i = 0; i < names.size(); ++i)
    if (stream.schema[i].shape.type == Type::rational)
      plan.set(plan::fields(plan, plan.find(source.stream))[i], Key::type, std::int64_t{RQL_RATIONAL});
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

struct Condition::Tester final : engine::RecordSupplier {
  explicit Tester(const Condition& owner) : condition(owner), evaluator(*owner.program_, *this) {}

  value::Columns read(engine::StreamId /*source*/, engine::Range range) override {
    return part(range.first, range.size());
  }

  value::Records part(std::int64_t first, std::size_t count) const {
    const std::size_t skipped = first - records.first;
    return {first, count, records.bytes + skipped * condition.record_bytes_,
            records.valid != nullptr ? records.valid + skipped * condition.slots_ : nullptr};
  }

  const Condition& condition;
  value::Records records;
  engine::Evaluator evaluator;
};

Condition::Condition(const pipeline::Deployment& deployment, const SourceText& condition,
                     const host::StreamFacts& stream, const Report& report)
    : record_bytes_(value::record_bytes(stream.schema)), slots_(value::slot_count(stream.schema)) {
  const std::string& text = condition.text;
  if (text.find_first_of("\r\n") != std::string::npos) throw Error(Fault::usage, "the condition must be on one line");
  const Report relay = [&](const Diagnostic& remark) { report(within_condition(remark, condition)); };
  const auto refuse = [&](std::string message, std::string help) {
    return Error(Fault::plan, std::move(message), {condition.name, line_of_condition, 1, text, 0, text.size()},
                 {std::move(help)});
  };
  try {
    plan::Plan plan = plan_around(condition, stream, relay);
    pipeline::run_passes(deployment, plan, {}, relay);
    const plan::NodeId query = plan.find(host::name_for(stream.name, "stream") + "_where");
    const value::Schema result = plan::schema(plan, query);
    if (result.size() != 1 || result[0].shape.type == Type::string)
      throw refuse("the condition must give one number", "compare it with something, as in x > 0");
    verdicts_ = plan.position(query);
    verdict_type_ = result[0].shape.type;
    program_.emplace(plan, deployment.functions(), engine::ColumnPasses(), std::array{engine::Output{verdicts_}});
    if (program_->has_recurrences() || plan.integer(query, Key::origin) != 0)
      throw refuse("the condition sees one record at a time, so it cannot look back",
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

  tester->records = records;
  std::vector<engine::Range> ranges(verdicts_ + 1);
  ranges.back() = {records.first, records.first + static_cast<std::int64_t>(records.count)};
  tester->evaluator.evaluate(ranges);
  const std::byte* verdict = tester->evaluator.records(verdicts_).bytes;
  std::vector<value::Records> kept;
  // A NULL is stored as zero, and so is not true.
  for (std::int64_t index = records.first; index < ranges.back().end;
       ++index, verdict += Shape{verdict_type_}.bytes()) {
    if (!is_true(verdict_type_, verdict)) continue;
    if (kept.empty() || kept.back().first + static_cast<std::int64_t>(kept.back().count) != index)
      kept.push_back(tester->part(index, 0));
    ++kept.back().count;
  }

  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(tester));
  return kept;
}

} // namespace rql::run
