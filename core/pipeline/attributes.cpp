#include "core/pipeline/attributes.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/base/remedy.hpp"
#include "core/host/pass_traits.hpp"
#include "core/plan/streams.hpp"
#include "core/plan/value_text.hpp"

namespace rql::pipeline {
namespace {

/// Absent if the value cannot have that type.
plan::Value as_declared(const plan::Attribute& given, RqlValueType type) {
  if (given.type == type) return given.value();
  if (given.type == RQL_VALUE_FRACTION && type == RQL_VALUE_REAL) return std::get<Fraction>(given.value()).to_double();
  if (given.type != RQL_VALUE_INTEGER) return {};
  if (type == RQL_VALUE_REAL) return static_cast<double>(given.integer);
  if (type == RQL_VALUE_FRACTION && Fraction(given.integer).is_small()) return Fraction(given.integer);
  return type == RQL_VALUE_FLAG && (given.integer == 0 || given.integer == 1) ? given.value() : plan::Value();
}

void type_attribute(const RqlOption& declared, Key key, plan::NodeId node, plan::Plan& plan) {
  const plan::Attribute* const given = plan.attribute(node, key);
  if (given == nullptr) return;
  const plan::Value typed = as_declared(*given, declared.type);
  if (!std::holds_alternative<std::monostate>(typed)) return plan.set(node, key, typed);
  constexpr std::array wanted{"", "a whole number", "a number", "a fraction", "a string in quotes",
                              "", "true or false"};
  std::vector<std::string> help;
  if (declared.summary != nullptr && *declared.summary != '\0') help.emplace_back(declared.summary);
  throw Error(Fault::plan,
              fmt::format("the attribute '{}' must be {}, not {}", declared.name, wanted.at(declared.type),
                          abridged(plan::value_text(given->value()))),
              plan.source().place(plan.location(node)), std::move(help));
}

} // namespace

bool type_attributes(const Steps& steps, plan::Plan& plan) {
  bool found = false;
  for (const Step& step : steps) {
    for (const RqlOption* declared : host::traits_of(*step.pass).attributes) {
      const std::optional<Key> key = plan.keys().named(declared->name);
      if (!key) continue;
      found = true;
      for (const plan::NodeId stream : plan.operands(plan.root())) {
        if (plan.kind(stream) == Kind::definition)
          plan.for_each(stream, [&](plan::NodeId node) { type_attribute(*declared, *key, node, plan); });
        if (!is_stream(plan.kind(stream))) continue;
        type_attribute(*declared, *key, stream, plan);
        for (const plan::NodeId field : plan::fields(plan, stream)) type_attribute(*declared, *key, field, plan);
      }
    }
  }
  return found;
}

void warn_of_unknown_attributes(const Steps& steps, const plan::Plan& plan, const Report& report) {
  std::vector<std::string_view> known;
  for (const Step& step : steps)
    for (const RqlOption* declared : host::traits_of(*step.pass).attributes) known.emplace_back(declared->name);
  std::int64_t warnings = 0;
  for (RqlKey number = plan::first_invented; plan.keys().contains(Key{number}); ++number) {
    const std::string_view name = plan.keys().name(Key{number});
    const std::optional<Location> mention = plan.keys().undeclared_mention(Key{number});
    if (!mention || std::ranges::find(known, name) != known.end() || ++warnings > limits::messages) continue;
    std::vector<std::string> help = did_you_mean(name, known);
    std::vector<Remedy> remedies;
    if (help.empty()) {
      help = {"it has no effect; name the pass that reads it in the manifest"};
      remedies = {{Request::plugin, "or load that pass with {}"}};
    }
    report({Severity::warning, mention->size > 0 ? plan.source().place(*mention) : Place{plan.source().name},
            fmt::format("no loaded pass knows the attribute '{}'", abridged(name)), std::move(help),
            std::move(remedies)});
  }
}

} // namespace rql::pipeline
