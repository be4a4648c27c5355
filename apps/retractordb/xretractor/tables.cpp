#include "apps/retractordb/xretractor/tables.hpp"

#include <initializer_list>
#include <utility>

#include <fmt/core.h>

#include "core/plan/streams.hpp"
#include "core/present/printable.hpp"
#include "core/present/programs.hpp"

namespace rql::xretractor {

using namespace present;
using plan::NodeId;
using plan::Plan;

namespace {

class Table {
public:
  Table(std::initializer_list<std::string_view> headings) { add(headings); }

  void add(std::initializer_list<std::string_view> cells) {
    std::string_view separator;
    for (const std::string_view cell : cells) {
      // Only a path can start like a formula or a quoted cell, and "./" leaves its meaning alone.
      const bool is_misleading = cell.substr(0, 1).find_first_of("=+-@\"") == 0;
      out_.write(std::exchange(separator, "\t"), is_misleading ? "./" : "", printable(cell));
    }
    out_.write("\n");
  }

  std::string text() { return out_.finish(); }

private:
  TextOutput out_;
};

} // namespace

std::string tables(const Plan& plan) {
  Table streams = {"stream", "kind", "interval", "origin", "tail", "capacity", "file"};
  Table programs = {"stream", "part", "program"};
  Table fields = {"stream", "field", "type", "program"};
  Table rules = {"stream", "rule", "condition", "action"};
  const auto program_in = [&plan](NodeId holder) {
    const NodeId expression = plan::expression_in(plan, holder);
    return expression == NodeId::none ? "" : program(plan, expression);
  };
  for (const NodeId stream : plan.operands(plan.root())) {
    if (!is_stream(plan.kind(stream))) continue;
    const std::string_view name = plan::name(plan, stream);
    const auto number = [&](Key key) { return std::to_string(plan.integer(stream, key)); };
    streams.add({name, stream_kind(plan, stream), plan.fraction(stream, Key::interval).to_string(), number(Key::origin),
                 number(Key::tail), number(Key::capacity), plan.text(stream, Key::path)});
    if (plan.kind(stream) != Kind::source) programs.add({name, "FROM", program(plan, plan::from(plan, stream))});
    for (const NodeId group : plan::window_groups(plan, stream))
      programs.add({name, fmt::format("WINDOW {} rows={}", plan.position(group), plan.integer(group, Key::rows)),
                    program_in(group)});
    for (const NodeId field : plan::fields(plan, stream))
      fields.add({name, plan::name(plan, field), full_type(plan, field), program_in(field)});
    for (const NodeId rule : plan::rules(plan, stream))
      rules.add({name, plan::name(plan, rule), program_in(rule), action(plan, rule)});
  }
  return fmt::format("{}\n{}\n{}\n{}", streams.text(), programs.text(), fields.text(), rules.text());
}

} // namespace rql::xretractor
