#include "core/present/programs.hpp"

#include <iterator>

#include <fmt/core.h>

#include "core/plan/streams.hpp"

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
  case Kind::join:
  case Kind::interleave: return token_of(kind);
  case Kind::ordinal: return "PUSH_VAL($)";
  default: return plan::name_of(kind);
  }
}

class ProgramWriter {
public:
  ProgramWriter(std::string& out, const Plan& plan, NodeId tree, std::string_view before, std::string_view after)
      : out_(out), plan_(plan), tree_(tree), before_(before), after_(after) {}

  void write() {
    plan_.for_each(tree_, [this](NodeId node) {
      if (node != tree_ && is_written_inline(node)) return;
      out_ += before_;
      write_token(node);
      out_ += after_;
    });
  }

private:
  template <class... Values>
  void print(fmt::format_string<Values...> pattern, Values&&... values) {
    fmt::format_to(std::back_inserter(out_), pattern, std::forward<Values>(values)...);
  }

  /// A lone index goes between its owner's brackets. Index arithmetic comes before it, as tokens.
  bool is_written_inline(NodeId node) const {
    const Kind holder = plan_.kind(plan_.parent(node));
    const Kind kind = plan_.kind(node);
    return (holder == Kind::reference || holder == Kind::read) &&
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
    return plan_.text(plan::from(plan_, stream), Key::stream);
  }

  void write_constant(const plan::Value& value) {
    if (const auto* whole = std::get_if<std::int64_t>(&value)) print("PUSH_VAL({})", *whole);
    if (const auto* real = std::get_if<double>(&value)) print("PUSH_VAL({:g})", *real);
    if (const auto* fraction = std::get_if<Fraction>(&value)) print("PUSH_VAL({})", fraction->to_string());
    if (const auto* text = std::get_if<std::string_view>(&value)) print("PUSH_VAL({})", *text);
  }

  void write_token(NodeId node) {
    const auto number = [&](Key key) { return plan_.integer(node, key); };
    const auto text = [&](Key key) { return plan_.text(node, key); };
    const auto reducer = [&] { return token_of(Kind::reduce, static_cast<Aggregate>(number(Key::aggregate))); };
    const auto aggregate = [&] { return reducer().substr(std::string_view("STREAM_").size()); };
    switch (const Kind kind = plan_.kind(node)) {
    case Kind::read: return print("PUSH_STREAM({}{})", text(Key::stream), index_of(node));
    case Kind::shift: return print("{}({})", token_of(kind), number(Key::distance));
    case Kind::decimate: return print("{}({})", token_of(kind), plan_.fraction(node, Key::interval).to_string());
    case Kind::deinterleave_left:
    case Kind::deinterleave_right:
      write_constant(plan_.get(node, Key::interval));
      return print("{}{}{}", after_, before_, token_of(kind));
    case Kind::slide: return print("{}({},{})", token_of(kind), number(Key::step), number(Key::length));
    case Kind::reduce:
    case Kind::bare_reducer: return print("{}", reducer());
    case Kind::star: return print("PUSH_ID({}{}*)", text(Key::stream), plan_.has(node, Key::stream) ? "." : "");
    case Kind::reference:
      return print("PUSH_ID({}{}{}{})", text(Key::name), plan_.has(node, Key::field) ? "." : "", text(Key::field),
                   index_of(node));
    case Kind::aggregate: return print("WINDOW_{}(rows={})", aggregate(), number(Key::rows));
    case Kind::stream_slot: return print("PUSH_ID({}[{}])", text(Key::stream), number(Key::slot));
    case Kind::input_slot: return print("PUSH_ID({}[{}])", input_name(), number(Key::slot));
    case Kind::output_slot: return print("PUSH_ID({}[{}])", plan::name(plan_, plan_.owner(node)), number(Key::slot));
    case Kind::constant: return write_constant(plan_.get(node, Key::value));
    case Kind::window_result: return print("WINDOW_{}({})", aggregate(), number(Key::group));
    case Kind::call:
      if (plan_.has(node, Key::length)) return print("CALL2({}[{}])", text(Key::name), number(Key::length));
      return print("CALL({})", text(Key::name));
    default: out_ += operator_token(kind);
    }
  }

  std::string& out_;
  const Plan& plan_;
  NodeId tree_;
  std::string_view before_;
  std::string_view after_;
};

} // namespace

void append_program(std::string& out, const Plan& plan, NodeId tree, std::string_view before, std::string_view after) {
  ProgramWriter(out, plan, tree, before, after).write();
}

std::string program(const Plan& plan, NodeId tree) {
  std::string tokens;
  append_program(tokens, plan, tree, "", " ");
  tokens.pop_back();
  return tokens;
}

std::string action(const Plan& plan, NodeId rule) {
  const NodeId node = plan.operands(rule)[1];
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

std::string_view stream_kind(const Plan& plan, NodeId stream) {
  return plan.kind(stream) == Kind::source ? "declaration" : plan::name_of(plan.kind(stream));
}

std::vector<std::string_view> inputs(const Plan& plan, NodeId stream) {
  std::vector<std::string_view> names;
  if (plan.kind(stream) == Kind::source) return names;
  plan.for_each(plan::from(plan, stream), [&](NodeId node) {
    if (plan.kind(node) == Kind::read) names.push_back(plan.text(node, Key::stream));
  });
  return names;
}

} // namespace rql::present
