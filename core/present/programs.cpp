#include "core/present/programs.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/plan/operators.hpp"
#include "core/plan/streams.hpp"
#include "core/plan/value_text.hpp"

namespace rql::present {

using plan::NodeId;
using plan::Plan;

namespace {

std::string_view operator_token(Kind kind) {
  switch (kind) {
  case Kind::add: return "ADD";
  case Kind::subtract: return "SUBTRACT";
  case Kind::multiply: return "MULTIPLY";
  case Kind::divide: return "DIVIDE";
  case Kind::power: return "POWER";
  case Kind::equal: return "CMP_EQUAL";
  case Kind::not_equal: return "CMP_NOT_EQUAL";
  case Kind::less: return "CMP_LT";
  case Kind::less_equal: return "CMP_LE";
  case Kind::greater: return "CMP_GT";
  case Kind::greater_equal: return "CMP_GE";
  case Kind::logical_and: return "AND";
  case Kind::logical_or: return "OR";
  case Kind::logical_not: return "NOT";
  case Kind::negate: return "NEGATE";
  case Kind::complement: return "BIT_NOT";
  case Kind::ordinal: return "PUSH_VAL($)";
  case Kind::record_index: return "PUSH_INDEX";
  case Kind::axis_position: return "PUSH_AXIS";
  case Kind::slot_range: return "RANGE";
  case Kind::number_list: return "LIST";
  default: return plan::name_of(kind);
  }
}

class ProgramWriter {
public:
  ProgramWriter(TextOutput& out, const Plan& plan, NodeId tree, std::string_view before, std::string_view after)
      : out_(out), plan_(plan), tree_(tree), before_(before), after_(after) {}

  void write() {
    plan_.for_each(tree_, [this](NodeId node) {
      if (node != tree_ && is_written_inline(node)) return;
      out_.write(before_);
      if (!write_with_parameters(node)) plan::is_from(plan_.kind(node)) ? write_operator(node) : write_token(node);
      out_.write(after_);
    });
  }

private:
  /// A lone index goes between its owner's brackets. Index arithmetic comes before it, as tokens.
  bool is_written_inline(NodeId node) const {
    const Kind holder = plan_.kind(plan_.parent(node));
    const Kind kind = plan_.kind(node);
    return (holder == Kind::reference || holder == Kind::read || holder == Kind::parameter ||
            holder == Kind::stream_parameter) &&
           (kind == Kind::constant || kind == Kind::each || kind == Kind::ordinal);
  }

  std::string index_of(NodeId node) const {
    if (plan_.operands(node).empty()) return {};
    const NodeId index = plan_.operands(node).front();
    if (plan_.kind(index) == Kind::constant) return fmt::format("[{}]", plan_.integer(index, Key::value));
    return plan_.kind(index) == Kind::each ? "[_]" : plan_.kind(index) == Kind::ordinal ? "[$]" : "[]";
  }

  /// A window group reads the history of the FROM stream, whereas a field reads its own stream's input.
  std::string_view input_name() const {
    const NodeId stream = plan_.owner(tree_);
    if (plan_.kind(plan_.parent(tree_)) != Kind::window_group) return plan::name(plan_, stream);
    return inputs(plan_, stream).front();
  }

  std::string width_of(NodeId node) const {
    const auto offset = [&](Key key) {
      const plan::Value value = plan_.get(node, key);
      return plan::value_text(value) + (std::holds_alternative<Fraction>(value) ? "s" : "");
    };
    if (plan_.has(node, Key::latest)) return fmt::format("from={},to={}", offset(Key::earliest), offset(Key::latest));
    if (plan_.has(node, Key::duration)) return "duration=" + plan_.fraction(node, Key::duration).to_string();
    return plan_.has(node, Key::rows) ? fmt::format("rows={}", plan_.integer(node, Key::rows)) : "block";
  }

  void write_constant(const plan::Value& value) {
    out_.write("PUSH_VAL(");
    if (const auto* whole = std::get_if<std::int64_t>(&value)) out_.write(*whole);
    if (const auto* real = std::get_if<double>(&value)) out_.write(fmt::format("{:g}", *real));
    if (const auto* fraction = std::get_if<Fraction>(&value)) out_.write(fraction->to_string());
    if (const auto* text = std::get_if<std::string_view>(&value)) out_.write(*text);
    out_.write(")");
  }

  void write_slot(std::string_view stream, NodeId node) {
    out_.write("PUSH_ID(", stream, "[", plan_.integer(node, Key::slot), "])");
  }

  /// False unless the node is a parameter, the call of a definition, or has a parameter in the place of a number.
  bool write_with_parameters(NodeId node) {
    const Kind kind = plan_.kind(node);
    const std::string_view name = plan::name(plan_, node);
    if (kind == Kind::parameter || kind == Kind::stream_parameter) {
      out_.write("PUSH_PARAMETER(", name, plan_.has(node, Key::field) ? "." : "", plan_.text(node, Key::field),
                 index_of(node), ")");
      return true;
    }
    if (kind == Kind::definition_call || kind == Kind::select_call) {
      out_.write("EXPAND(", name, ")");
      return true;
    }
    const auto is_parameter = [](const plan::Attribute& each) {
      return each.type == RQL_VALUE_NODE && !plan::is_invented(each.key);
    };
    if (!plan_.has_any(Kind::definition) || std::ranges::none_of(plan_.attributes(node), is_parameter)) return false;
    std::string_view separator = "(";
    out_.write(plan::is_from(kind) ? plan::Operator(plan_, node).token() : "CALL2");
    for (const plan::Attribute& each : plan_.attributes(node))
      out_.write(std::exchange(separator, ","), plan_.keys().name(each.key), "=",
                 is_parameter(each) ? spelt_parameter(each.node) : plan::value_text(each.value()));
    out_.write(")");
    return true;
  }

  /// As in "w", "-w" or "1/rate".
  std::string spelt_parameter(NodeId top) const {
    std::string text;
    plan_.for_each(top, [&](NodeId node) {
      if (plan_.kind(node) == Kind::negate) text.insert(0, "-");
      if (!plan_.operands(node).empty()) return;
      text += text.empty() ? "" : "/";
      text += plan_.has(node, Key::name) ? std::string(plan::name(plan_, node))
                                         : plan::value_text(plan_.get(node, Key::value));
    });
    return text;
  }

  /// RetractorDB writes each operator's parameters in a way of its own.
  void write_operator(NodeId node) {
    const auto number = [&](Key key) { return plan_.integer(node, key); };
    const std::string_view token = plan::Operator(plan_, node).token();
    const Kind kind = plan_.kind(node);
    if (kind == Kind::deinterleave_left || kind == Kind::deinterleave_right) {
      write_constant(plan_.get(node, Key::interval));
      out_.write(after_, before_);
    }
    out_.write(token);
    if (kind == Kind::read) out_.write("(", plan_.text(node, Key::stream), index_of(node), ")");
    if (kind == Kind::shift) out_.write("(", number(Key::distance), ")");
    if (kind == Kind::decimate) out_.write("(", plan_.fraction(node, Key::interval).to_string(), ")");
    if (kind == Kind::slide) out_.write("(", number(Key::step), ",", number(Key::length), ")");
    if (kind == Kind::operator_call) out_.write("(", plan::name(plan_, node), ")");
    if (kind != Kind::every || plan_.has(node, Key::runs) || plan_.has(node, Key::whole)) return;
    out_.write("(",
               plan_.has(node, Key::step) ? std::to_string(number(Key::step))
                                          : seconds(plan_.fraction(node, Key::duration)),
               plan_.has(node, Key::partial) ? ",PARTIAL)" : ")");
  }

  void write_token(NodeId node) {
    write_operation(node);
    if (plan_.has(node, Key::result)) out_.write("[", plan_.integer(node, Key::result), "]");
  }

  void write_operation(NodeId node) {
    const auto number = [&](Key key) { return plan_.integer(node, key); };
    const auto text = [&](Key key) { return plan_.text(node, key); };
    const auto reducer = [&] { return plan::token_of(static_cast<Aggregate>(number(Key::aggregate))); };
    const auto aggregate = [&] { return reducer().substr(std::string_view("STREAM_").size()); };
    switch (const Kind kind = plan_.kind(node)) {
    case Kind::setting: return out_.write("SETTING(", plan::value_text(plan_.get(node, Key::value)), ")");
    case Kind::bare_reducer: return out_.write(reducer());
    case Kind::star: return out_.write("PUSH_ID(", text(Key::stream), plan_.has(node, Key::stream) ? ".*)" : "*)");
    case Kind::reference:
      return out_.write("PUSH_ID(", text(Key::name), plan_.has(node, Key::field) ? "." : "", text(Key::field),
                        index_of(node), ")");
    case Kind::aggregate: return out_.write("WINDOW_", aggregate(), "(", width_of(node), ")");
    case Kind::aggregate_call:
      if (plan_.has(node, Key::aggregate)) return out_.write("WINDOW_", aggregate(), "(", width_of(node), ")");
      return out_.write("AGGREGATE(", text(Key::name), ",", width_of(node), ")");
    case Kind::across_call:
      return out_.write("ACROSS(", plan_.has(node, Key::aggregate) ? aggregate() : text(Key::name), ")");
    case Kind::recurrence_call:
      if (plan_.has(node, Key::latest)) return out_.write("OPERATOR(", text(Key::name), ",", width_of(node), ")");
      if (!plan_.has(node, Key::rows) && !plan_.has(node, Key::duration))
        return out_.write("RECURRENCE(", text(Key::name), ")");
      return out_.write("RECURRENCE(", text(Key::name), ",", width_of(node), ")");
    case Kind::number: return write_constant(plan_.get(node, Key::value));
    case Kind::stream_slot: return write_slot(text(Key::stream), node);
    case Kind::input_slot: return write_slot(input_name(), node);
    case Kind::output_slot: return write_slot(plan::name(plan_, plan_.owner(node)), node);
    case Kind::constant: return write_constant(plan_.get(node, Key::value));
    case Kind::window_result: return out_.write("WINDOW_", aggregate(), "(", number(Key::group), ")");
    case Kind::call:
      if (plan_.has(node, Key::duration)) return out_.write("CALL2(", text(Key::name), "[", width_of(node), "])");
      if (plan_.has(node, Key::length)) return out_.write("CALL2(", text(Key::name), "[", number(Key::length), "])");
      return out_.write("CALL(", text(Key::name), ")");
    default: out_.write(operator_token(kind));
    }
  }

  TextOutput& out_;
  const Plan& plan_;
  NodeId tree_;
  std::string_view before_;
  std::string_view after_;
};

} // namespace

void write_program(TextOutput& out, const Plan& plan, NodeId tree, std::string_view before, std::string_view after) {
  ProgramWriter(out, plan, tree, before, after).write();
}

std::string program(const Plan& plan, NodeId tree) {
  TextOutput out;
  write_program(out, plan, tree, "", " ");
  std::string tokens = out.finish();
  tokens.pop_back();
  return tokens;
}

std::string action(const Plan& plan, NodeId rule) {
  const NodeId node = plan::RuleView(plan, rule).action;
  if (plan.kind(node) == Kind::system) return fmt::format("DO SYSTEM '{}'", plan.text(node, Key::value));
  std::string text = fmt::format("DO DUMP {} TO {}", plan.integer(node, Key::start), plan.integer(node, Key::stop));
  if (const std::int64_t files = plan.integer(node, Key::retention)) text += fmt::format(" RETENTION {}", files);
  return text;
}

std::string full_type(const Plan& plan, NodeId field) {
  const Shape shape = plan::shape(plan, field);
  const std::int64_t size = shape.type == Type::string ? shape.length : plan.integer(field, Key::count, 1);
  if (shape.type != Type::string && size == 1) return std::string(name_of(shape.type));
  return fmt::format("{}[{}]", name_of(shape.type), size);
}

std::string seconds(const Fraction& time) {
  return (time.denominator() == 1 ? Fraction::digits(time.numerator()) : time.to_string()) + " s";
}

} // namespace rql::present
