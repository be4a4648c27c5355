#include "core/run/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <unordered_map>

#include <fmt/core.h>
#include <rql/convert.hpp>

#include "core/plan/streams.hpp"
#include "core/run/observer.hpp"
#include "core/run/run.hpp"

namespace rql::run {
namespace {

/// What one side has computed of a stream and the other has not yet.
struct Backlog {
  value::Schema schema;
  input::Batch records;
  std::int64_t first;
  /// The index, and the position of the rule.
  std::vector<std::pair<std::int64_t, std::size_t>> firings = {};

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
struct Side final : Sink {
  Side(const plan::Plan& compiled, const pipeline::Deployment& deployment, Options options, const Report& report)
      : plan(compiled) {
    options.sinks = {this};
    run.emplace(plan, deployment, std::move(options), report, control);
  }

  std::vector<Subscription> subscriptions() const override {
    std::vector<Subscription> all = every_query(plan);
    for (Subscription& each : all) each.firings = !plan::rules(plan, each.stream).empty();
    return all;
  }

  void open(const Computation& computation) override {
    targets = computation.targets;
    for (const Target& target : targets) {
      const value::Schema schema = plan::schema(plan, target.node);
      backlogs.emplace(target.name, Backlog{schema, input::Batch(schema), target.origin});
    }
  }

  void take(const Results& results, std::any& /*draft*/) override {
    for (const Target& target : targets) {
      Backlog& backlog = backlogs.at(target.name);
      backlog.records.append(results.own_records(target));
      for (std::size_t rule = 0; rule < plan::rules(plan, target.node).size(); ++rule)
        for (const std::int64_t index : results.firings(target, rule, results.own(target)))
          backlog.firings.emplace_back(index, rule);
      std::ranges::sort(backlog.firings);
    }
  }

  void advance() {
    finished = !run->step();
    if (finished) run->finish();
  }

  const plan::Plan& plan;
  std::span<const Target> targets;
  std::unordered_map<std::string_view, Backlog> backlogs;
  bool finished = false;
  Control control;
  std::optional<Run> run;
};

template <class T>
T load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// Unequal values get unequal texts, except that all NaNs are one: their sign and payload are unspecified.
std::string shown(Shape shape, const std::byte* bytes, bool valid) {
  const auto real = [](auto value) { return std::isnan(value) ? "nan" : fmt::format("{}", value); };
  if (!valid) return "NULL";
  switch (shape.type) {
  case Type::byte: return fmt::format("{}", int{load<std::uint8_t>(bytes)});
  case Type::integer: return fmt::format("{}", load<std::int32_t>(bytes));
  case Type::uint: return fmt::format("{}", load<std::uint32_t>(bytes));
  case Type::rational: return to_text(load<Rational>(bytes));
  case Type::float32: return real(load<float>(bytes));
  case Type::float64: return real(load<double>(bytes));
  default:
    const std::string_view text(reinterpret_cast<const char*>(bytes), shape.length);
    return fmt::format("'{}'", text.substr(0, text.find('\0')));
  }
}

std::optional<Difference> compare_records(const value::Schema& schema, value::Records a, value::Records b) {
  if (a.valid == nullptr && b.valid == nullptr &&
      std::memcmp(a.bytes, b.bytes, a.count * value::record_bytes(schema)) == 0)
    return std::nullopt;
  for (std::size_t record = 0, slot = 0, at = 0; record < a.count; ++record)
    for (const value::Field& field : schema) {
      const bool a_valid = a.valid == nullptr || a.valid[slot] != 0;
      const bool b_valid = b.valid == nullptr || b.valid[slot] != 0;
      if (a_valid != b_valid || std::memcmp(a.bytes + at, b.bytes + at, field.shape.bytes()) != 0) {
        Difference difference{{},
                              fmt::format("record {}, field '{}'", a.first + record, field.name),
                              shown(field.shape, a.bytes + at, a_valid),
                              shown(field.shape, b.bytes + at, b_valid)};
        if (difference.first != difference.second) return difference;
      }
      ++slot;
      at += field.shape.bytes();
    }
  return std::nullopt;
}

std::optional<Difference> compare_firings(const plan::Plan& plan, const Target& target, const Backlog& a,
                                          const Backlog& b, std::int64_t end) {
  const auto [in_a, in_b] = std::ranges::mismatch(a.firings, b.firings);
  const auto next_a = in_a == a.firings.end() ? std::pair(end, std::size_t{0}) : *in_a;
  const auto next_b = in_b == b.firings.end() ? std::pair(end, std::size_t{0}) : *in_b;
  const auto [index, rule] = std::min(next_a, next_b);
  if (index >= end) return std::nullopt;
  return Difference{{},
                    fmt::format("record {}, rule '{}'", index, plan::name(plan, plan::rules(plan, target.node)[rule])),
                    next_a < next_b ? "fires" : "does not fire",
                    next_a < next_b ? "does not fire" : "fires"};
}

/// What must be the same before records can be compared. Tails may differ, since optimisations shorten them.
std::vector<std::pair<std::string, std::string>> outline(const plan::Plan& plan, plan::NodeId stream) {
  if (stream == plan::NodeId::none || plan.kind(stream) != Kind::query) return {{"the stream", "is missing"}};
  std::string rules;
  for (const plan::NodeId rule : plan::rules(plan, stream)) rules += fmt::format("{} ", plan::name(plan, rule));
  std::vector<std::pair<std::string, std::string>> facts{
      {"the stream", "exists"},
      {"the interval", plan.fraction(stream, Key::interval).to_string()},
      {"the first record's index", fmt::format("{}", plan.integer(stream, Key::origin))},
      {"the rules", rules},
      {"the number of fields", fmt::format("{}", plan::fields(plan, stream).size())}};
  for (const value::Field& field : plan::schema(plan, stream))
    facts.emplace_back(fmt::format("field '{}'", field.name),
                       fmt::format("{} {} of {} bytes", field.name, name_of(field.shape.type), field.shape.bytes()));
  return facts;
}

std::optional<Difference> compare_outlines(const plan::Plan& first, const plan::Plan& second) {
  for (const plan::Plan* plan : {&first, &second})
    for (const plan::NodeId node : plan->operands(plan->root())) {
      if (plan->kind(node) != Kind::query) continue;
      const std::string name(plan::name(*plan, node));
      const auto a = outline(first, first.find(name));
      const auto b = outline(second, second.find(name));
      if (const auto [in_a, in_b] = std::ranges::mismatch(a, b); in_a != a.end() && in_b != b.end())
        return Difference{name, in_a->first, in_a->second, in_b->second};
    }
  return std::nullopt;
}

/// Compares, and drops, the records that both sides have. Producers come first, so it finds a cause before its effects.
void compare_backlogs(Side& first, Side& second, bool lengths_must_agree, Comparison& result) {
  for (const Target& target : first.targets) {
    Backlog& a = first.backlogs.at(target.name);
    Backlog& b = second.backlogs.at(target.name);
    if (const std::size_t count = std::min(a.records.size(), b.records.size()); count > 0) {
      result.difference =
          compare_records(a.schema, a.records.view(a.first, 0, count), b.records.view(b.first, 0, count));
      if (!result.difference) result.difference = compare_firings(first.plan, target, a, b, std::min(a.end(), b.end()));
      result.records += static_cast<std::int64_t>(count);
      a.drop(count);
      b.drop(count);
    }
    const bool a_is_longer = a.end() > b.end();
    if (!result.difference && lengths_must_agree && a.end() != b.end() && (a_is_longer ? second : first).finished)
      result.difference = {{},
                           fmt::format("record {}", a.first),
                           a_is_longer ? "exists" : "is missing",
                           a_is_longer ? "is missing" : "exists"};
    if (result.difference) {
      result.difference->stream = target.name;
      return;
    }
  }
}

} // namespace

Comparison compare_runs(const plan::Plan& first, const plan::Plan& second, const pipeline::Deployment& deployment,
                        const Options& options, const Report& report) {
  Comparison result{compare_outlines(first, second)};
  if (result.difference) return result;
  const Options watching{.ending = options.ending,
                         .duration = options.duration,
                         .on_bad_value = options.on_bad_value,
                         .supply = options.supply};
  Side a(first, deployment, watching, report);
  Side b(second, deployment, watching, [](const Diagnostic&) {});
  while (!result.difference && !(a.finished && b.finished)) {
    const bool a_is_behind = b.finished || (!a.finished && a.run->now() <= b.run->now());
    (a_is_behind ? a : b).advance();
    compare_backlogs(a, b, options.ending == Ending::input, result);
  }
  return result;
}

} // namespace rql::run
