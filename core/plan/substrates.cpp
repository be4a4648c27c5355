#include "core/plan/substrates.hpp"

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/plan/operators.hpp"
#include "core/plan/streams.hpp"
#include "core/plan/value_text.hpp"

namespace rql::plan {
namespace {

/// A short name that stands for a long one. The language prescribes its FNV-1a hash.
std::string hashed_name(std::string_view token, std::string_view name) {
  std::uint64_t hash = 14695981039346656037U;
  for (const unsigned char byte : name) hash = (hash ^ byte) * 1099511628211U;
  return fmt::format("{}_x{:016x}", token, hash);
}

/// The settings for which a name has no place: all but fractions.
std::string unnamed_settings(const Plan& plan, const Operator& operation) {
  std::string settings;
  for (const NodeId setting : operation.settings())
    if (const Value value = plan.get(setting, Key::value); !std::holds_alternative<Fraction>(value))
      settings += fmt::format(" {} {}{}", plan.position(setting), value_text(value), plan.text(setting, Key::numbers));
  return settings;
}

/// The semantic attributes that plugins have put on a FROM; usually none.
std::string marks_on(const Plan& plan, NodeId from) {
  std::string marks;
  plan.for_each(from, [&](NodeId node) {
    for (const Attribute& each : plan.attributes(node))
      if (is_invented(each.key) && plan.keys().role(each.key) == Role::semantic)
        marks += fmt::format(" {} {}={}", node == from ? 0 : plan.position(node) + 1, plan.keys().name(each.key),
                             value_text(each.value()));
  });
  return marks;
}

} // namespace

std::string substrate_name(const Plan& plan, NodeId from) {
  constexpr std::size_t longest = 200;
  const Operator operation(plan, from);
  const Kind kind = plan.kind(from);
  std::string name(operation.token());
  const auto add = [&name](Wide number) {
    name.append(number < 0 ? "_N" : "_").append(Fraction::digits(number < 0 ? -number : number));
  };
  const auto add_fraction = [&](NodeId node, Key key) {
    if (const Value value = plan.get(node, key); const auto* const fraction = std::get_if<Fraction>(&value))
      for (const Wide term : {fraction->numerator(), fraction->denominator()}) add(term);
  };

  if (kind == Kind::operator_call) name.append("_").append(plan::name(plan, from));
  for (const NodeId setting : operation.settings()) add_fraction(setting, Key::value);
  for (const Key key : {Key::distance, Key::step, Key::length})
    if (plan.has(from, key)) add(plan.integer(from, key));
  if (kind == Kind::decimate) add_fraction(from, Key::interval);
  plan.for_each(from, [&](NodeId node) {
    if (plan.kind(node) == Kind::read) name.append("_").append(plan.text(node, Key::stream));
  });
  if (kind == Kind::deinterleave_left || kind == Kind::deinterleave_right) add_fraction(from, Key::interval);

  if (const std::string unnamed = unnamed_settings(plan, operation); name.size() > longest || !unnamed.empty())
    name = hashed_name(operation.token(), name + unnamed);

  // Field names are made from this one, so attributes change it only where two substrates would otherwise clash.
  const NodeId other = plan.keys().contains(Key{first_invented}) ? plan.find(name) : NodeId::none;
  if (other == NodeId::none || !is_computed(plan, other)) return name;
  const std::string marks = marks_on(plan, from);
  return marks == marks_on(plan, plan::from(plan, other)) ? name : hashed_name(operation.token(), name + marks);
}

Profile substrate_profile(const Plan& plan) {
  if (!plan.has_any(Kind::directive)) return Profile::standard;
  const std::optional<std::string_view> chosen = directive(plan, ":SUBSTRAT");
  if (!chosen) return directive(plan, ":DEFAULT") ? Profile::memory : Profile::standard;
  for (RqlProfile each = RQL_PROFILE_DEFAULT; each <= RQL_PROFILE_GENERIC; ++each)
    if (lower_case(name_of(Profile{each})) == lower_case(*chosen)) return Profile{each};
  return Profile::standard;
}

} // namespace rql::plan
