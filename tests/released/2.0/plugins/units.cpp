// A lint that checks units. A field states one by WITH (site.unit = 'V'), and the others take that of their expression.
#include <algorithm>
#include <set>

#include <rql/order.hpp>
#include <rql/pass.hpp>

namespace {

using namespace rql;

/// A unit is empty if it is not known, as that of a constant is not. Such a one agrees with any other.
std::string agreed(Node at, const std::string& a, std::string_view b) {
  if (!a.empty() && !b.empty() && a != b) error(at, "the units '{}' and '{}' do not agree", a, b);
  return a.empty() ? std::string(b) : a;
}

std::string unit_of(Expr expression, Stream stream, Key key) {
  static const std::set<std::string_view> keepers{"Abs", "mean", "rms", "sum", "diff", "lowpass", "highpass"};
  return fold<std::string>(expression, [&](Expr node, std::span<std::string> units) -> std::string {
    if (node.is(Kind::input_slot)) {
      std::string unit;
      for (const Field field : stream.from().fields_behind(node.slot()))
        unit = agreed(node, unit, field.find<std::string_view>(key).value_or(""));
      return unit;
    }
    if (node.is(Kind::window_result))
      return unit_of(stream.window_groups()[node.get<std::size_t>(Key::group)].argument(), stream, key);
    if (node.is(Kind::negate) || (node.has(Key::name) && keepers.contains(node.name()))) return units[0];
    if (node.is(Kind::add) || node.is(Kind::subtract)) return agreed(node, units[0], units[1]);
    if (node.kind() >= Kind::equal && node.kind() <= Kind::greater_equal) agreed(node, units[0], units[1]);
    if (!node.is(Kind::multiply) && !node.is(Kind::divide)) return "";
    if (units[1].empty()) return units[0];
    if (node.is(Kind::multiply)) std::ranges::sort(units);
    if (node.is(Kind::multiply)) return units[0].empty() ? units[1] : units[0] + "*" + units[1];
    return units[0] == units[1] ? "" : (units[0].empty() ? "1" : units[0]) + "/" + units[1];
  });
}

void check_units(Plan plan) {
  const Key key = plan.key("site.unit");
  for (const Stream stream : producers_first(plan)) {
    if (stream.is(Kind::source)) continue;
    for (const Field field : stream.fields())
      if (const std::string unit = unit_of(field.expression(), stream, key); !unit.empty() && !field.has(key))
        field.set(key, unit);
  }
}

} // namespace

RQL_PASS(.name = "checkUnits", .summary = "Refuses to add or compare values of different units.",
         .needs = {property::offsets_local}, .run = check_units, .level = 3,
         .attributes = {attribute<std::string_view>("site.unit", "the unit of a field, such as 'V'")})
