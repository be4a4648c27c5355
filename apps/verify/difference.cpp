#include "apps/verify/difference.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/host/declaration.hpp"
#include "core/plan/streams.hpp"
#include "core/present/programs.hpp"

namespace rql::check {
namespace {

using plan::NodeId;

/// Each a subject and its value. A list begins with its length, so two outlines stay in step up to their first
/// difference.
using Outline = std::vector<std::pair<std::string, std::string>>;

std::string clause_value(const plan::Plan& plan, NodeId stream, Key key) {
  const plan::Value value = plan.get(stream, key);
  if (const auto* const text = std::get_if<std::string_view>(&value)) return fmt::format("'{}'", *text);
  if (const auto* const whole = std::get_if<std::int64_t>(&value)) return fmt::to_string(*whole);
  if (const auto* const fraction = std::get_if<Fraction>(&value)) return fraction->to_string();
  return "none";
}

std::string_view profile_name(std::int64_t profile) {
  static constexpr std::array names{"none", "DEFAULT", "MEMORY (volatile)", "DIRECT", "POSIX", "POSIXSHD", "GENERIC"};
  return names.at(profile);
}

bool is_public(const plan::Plan& plan, NodeId node) {
  return plan.kind(node) == Kind::query || plan.kind(node) == Kind::source;
}

Outline outline_of(const plan::Plan& plan, NodeId stream) {
  if (stream == NodeId::none || !is_public(plan, stream)) return {{"the stream", "is missing"}};
  Outline facts{{"the stream", plan.kind(stream) == Kind::source ? "is declared" : "exists"}};
  for (const auto& [subject, key] : {std::pair{"the interval", Key::interval},
                                     {"the first record's index", Key::origin},
                                     {"the FILE clause", Key::path},
                                     {"the records of RETENTION", Key::retention},
                                     {"the segments of RETENTION", Key::segments},
                                     {"the kind of source", Key::source_kind},
                                     {"the TIMEOUT", Key::timeout},
                                     {"DISPOSABLE", Key::disposable},
                                     {"ONESHOT", Key::oneshot},
                                     {"HOLD", Key::hold}})
    facts.emplace_back(subject, clause_value(plan, stream, key));
  facts.emplace_back("the storage", profile_name(plan.integer(stream, Key::profile)));
  facts.emplace_back("the number of fields", fmt::to_string(plan::fields(plan, stream).size()));
  for (const value::Field& field : plan::schema(plan, stream))
    facts.emplace_back(
        fmt::format("field '{}'", field.name),
        fmt::format("{} {} of {} bytes", field.name, name_of(field.shape.type), field.count * field.shape.bytes()));
  facts.emplace_back("the number of rules", fmt::to_string(plan::rules(plan, stream).size()));
  for (const NodeId rule : plan::rules(plan, stream)) facts.emplace_back("the name of a rule", plan::name(plan, rule));
  for (const NodeId rule : plan::rules(plan, stream))
    facts.emplace_back(fmt::format("the action of rule '{}'", plan::name(plan, rule)), present::action(plan, rule));
  if (plan.kind(stream) == Kind::source)
    facts.emplace_back("the declaration", host::declaration_of(plan, stream).to_string());
  return facts;
}

std::optional<Difference> compare_item(const plan::Plan& first, const plan::Plan& second, const std::string& name,
                                       bool is_directive) {
  const auto outline = [&](const plan::Plan& plan) -> Outline {
    if (!is_directive) return outline_of(plan, plan.find(name));
    return {{"the directive " + name.substr(1), std::string(plan::directive(plan, name).value_or("none"))}};
  };
  const Outline a = outline(first);
  const Outline b = outline(second);
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  if (in_a == a.end() || in_b == b.end()) return std::nullopt;
  return Difference{is_directive ? "" : name, in_a->first, in_a->second, in_b->second};
}

} // namespace

std::string Difference::place() const {
  return stream.empty() ? abridged(subject) : fmt::format("stream '{}', {}", abridged(stream), abridged(subject));
}

std::optional<Difference> compare_outlines(const plan::Plan& first, const plan::Plan& second) {
  for (const plan::Plan* plan : {&first, &second})
    for (const NodeId node : plan->operands(plan->root())) {
      const std::string name(plan::name(*plan, node));
      const bool is_directive = plan->kind(node) == Kind::directive;
      const bool was_seen = plan == &second && first.find(name) != NodeId::none && is_public(first, first.find(name));
      if (was_seen || (!is_directive && !is_public(*plan, node))) continue;
      if (auto difference = compare_item(first, second, name, is_directive)) return difference;
    }
  return std::nullopt;
}

} // namespace rql::check
