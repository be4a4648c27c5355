#include "core/present/columns.hpp"

#include <fmt/format.h>

#include "core/plan/columns.hpp"
#include "core/plan/streams.hpp"
#include "core/plan/value_text.hpp"
#include "core/present/printable.hpp"

namespace rql::present {
namespace {

using plan::NodeId;

std::string_view symbol_of(Kind kind) {
  switch (kind) {
  case Kind::add: return "+";
  case Kind::subtract: return "-";
  case Kind::multiply: return "*";
  case Kind::divide: return "/";
  case Kind::power: return "^";
  case Kind::equal: return "=";
  case Kind::not_equal: return "!=";
  case Kind::less: return "<";
  case Kind::less_equal: return "<=";
  case Kind::greater: return ">";
  case Kind::greater_equal: return ">=";
  case Kind::logical_and: return "AND";
  case Kind::logical_or: return "OR";
  default: return {};
  }
}

class ColumnWriter {
public:
  explicit ColumnWriter(const plan::Plan& plan) : plan_(plan) {
    std::int64_t next = 0;
    for (const NodeId top : plan.operands(plan.root())) numbers_.push_back(plan.kind(top) == Kind::column ? next++ : 0);
  }

  std::string line(NodeId top) const {
    std::vector<std::string> operands;
    for (const NodeId operand : plan_.operands(top)) operands.push_back(tree(operand));
    if (plan_.kind(top) == Kind::column) {
      const std::int64_t width = plan::width_of(plan_, top);
      return fmt::format("%{} {}{} = {}", numbers_[plan_.position(top)], name_of(plan::shape(plan_, top).type),
                         width > 1 ? fmt::format("[{}]", width) : "", operands[0]);
    }
    const std::string rule = plan_.has(top, Key::rule) ? fmt::format(" rule {}", plan_.integer(top, Key::rule)) : "";
    return fmt::format("{}{} <- {}", plan_.text(top, Key::stream), rule, fmt::join(operands, ", "));
  }

private:
  std::string tree(NodeId top) const {
    std::vector<std::string> stack;
    plan_.for_each(top, [&](NodeId node) {
      const std::size_t count = plan_.operands(node).size();
      std::string text = operation(node, std::span(stack).last(count));
      stack.resize(stack.size() - count);
      stack.push_back(std::move(text));
    });
    return stack.back();
  }

  std::string operation(NodeId node, std::span<const std::string> operands) const {
    const Kind kind = plan_.kind(node);
    if (kind == Kind::view) return view(node);
    if (kind == Kind::constant || kind == Kind::setting)
      return plan_.has(node, Key::value) ? plan::value_text(plan_.get(node, Key::value)) : "NULL";
    if (kind == Kind::load)
      return fmt::format("{}{}", plan_.text(node, Key::stream),
                         slots(plan_.integer(node, Key::slot), plan::width_of(plan_, plan_.owner(node))));
    if (const std::string_view symbol = symbol_of(kind); !symbol.empty()) {
      const std::string text = fmt::format("{} {} {}", operands[0], symbol, operands[1]);
      return symbol_of(plan_.kind(plan_.parent(node))).empty() ? text : "(" + text + ")";
    }

    std::string name(plan_.has(node, Key::name) ? plan::name(plan_, node) : plan::name_of(kind));
    if (plan_.has(node, Key::aggregate)) name = name_of(static_cast<Aggregate>(plan_.integer(node, Key::aggregate)));
    const std::string rows = plan_.has(node, Key::rows) ? fmt::format(" : {}", plan_.integer(node, Key::rows)) : "";
    std::string text = fmt::format("{}({}{})", name, fmt::join(operands, ", "), rows);
    for (const Key key : {Key::step, Key::divisor, Key::phase, Key::shift})
      if (const std::int64_t usual = key == Key::phase || key == Key::shift ? 0 : 1;
          plan_.integer(node, key, usual) != usual)
        text += fmt::format(" {} {}", plan_.keys().name(key), plan_.integer(node, key));
    return text;
  }

  std::string view(NodeId node) const {
    const NodeId column = plan_.referent(node);
    std::string text = fmt::format("%{}", numbers_[plan_.position(column)]);
    if (const std::int64_t shift = plan_.integer(node, Key::shift); shift != 0) text += fmt::format("[n{:+}]", shift);
    if (plan::width_of(plan_, node) == plan::width_of(plan_, column)) return text;
    return text + slots(plan_.integer(node, Key::slot), plan::width_of(plan_, node));
  }

  static std::string slots(std::int64_t first, std::int64_t count) {
    return count == 1 ? fmt::format("[{}]", first) : fmt::format("[{}..{}]", first, first + count - 1);
  }

  const plan::Plan& plan_;
  /// By position.
  std::vector<std::int64_t> numbers_;
};

} // namespace

void for_each_column_line(const plan::Plan& columns, const std::function<void(NodeId, std::string)>& visit) {
  const ColumnWriter writer(columns);
  for (const NodeId top : columns.operands(columns.root()).subspan(1)) visit(top, writer.line(top));
}

std::string column_listing(const plan::Plan& columns) {
  std::string text;
  for (const plan::Attribute& each : columns.attributes(columns.operands(columns.root())[0]))
    text += fmt::format(" {} {}", printable(columns.keys().name(each.key)), printable(plan::value_text(each.value())));
  if (!text.empty()) text = "run" + text + '\n';
  for_each_column_line(columns, [&](NodeId, const std::string& line) { text += printable(line) + '\n'; });
  return text;
}

} // namespace rql::present
