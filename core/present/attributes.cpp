#include "core/present/attributes.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/plan/streams.hpp"
#include "core/present/printable.hpp"

namespace rql::present {
namespace {

/// "q" for a stream, "q.power" for a field or a rule, and "q.power (multiply)" for a node within one.
std::string whereabouts(const plan::Plan& plan, plan::NodeId node) {
  const plan::NodeId stream = plan.owner(node);
  std::string place(plan::name(plan, stream));
  if (node == stream) return place;
  plan::NodeId holder = node;
  while (holder != stream && plan.kind(holder) != Kind::field && plan.kind(holder) != Kind::rule)
    holder = plan.parent(holder);
  if (holder != stream)
    place += plan.has(holder, Key::name) ? fmt::format(".{}", plan::name(plan, holder))
                                         : fmt::format("[{}]", plan.position(holder));
  return holder == node ? place : fmt::format("{} ({})", place, plan::name_of(plan.kind(node)));
}

std::string attribute_text(const plan::Plan& plan, const plan::Value& value) {
  if (const auto* const text = std::get_if<std::string_view>(&value)) return fmt::format("'{}'", *text);
  if (const auto* const whole = std::get_if<std::int64_t>(&value)) return fmt::format("{}", *whole);
  if (const auto* const real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  if (const auto* const fraction = std::get_if<Fraction>(&value)) return fraction->to_string();
  return fmt::format("({})", plan::name_of(plan.kind(std::get<plan::NodeId>(value))));
}

template <class Filter>
std::string attribute_lines(const plan::Plan& plan, Filter is_wanted) {
  std::string lines;
  for (const plan::NodeId stream : plan.operands(plan.root()))
    plan.for_each(stream, [&](plan::NodeId node) {
      for (const plan::Attribute& each : plan.attributes(node))
        if (plan::is_invented(each.key) || is_wanted(node, each.key))
          lines += printable(fmt::format("WITH {}: {} = {}", whereabouts(plan, node), plan.keys().name(each.key),
                                         attribute_text(plan, each.value()))) +
                   '\n';
    });
  return lines;
}

} // namespace

std::string invented_attributes(const plan::Plan& plan) {
  return attribute_lines(plan, [](plan::NodeId, Key) { return false; });
}

std::string unlisted_attributes(const plan::Plan& plan) {
  static constexpr std::array unlisted{Key::profile, Key::retention, Key::segments, Key::capacity, Key::disposable,
                                       Key::oneshot, Key::hold,      Key::length,   Key::count};
  return attribute_lines(plan, [&](plan::NodeId node, Key key) {
    return (is_stream(plan.kind(node)) || plan.kind(node) == Kind::field) && std::ranges::count(unlisted, key) != 0;
  });
}

} // namespace rql::present
