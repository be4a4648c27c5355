#include "apps/verify/random/random_expression.hpp"

#include <algorithm>
#include <span>

#include "core/host/names.hpp"

namespace rql::check {
namespace {

bool is_text(const Expression& expression) { return expression.shape.type == Type::string; }

bool reads_a_slot(const Term& term) {
  return term.form == Term::Form::slot || std::ranges::any_of(term.operands, reads_a_slot);
}

std::string inverse_of(const std::string& sign) {
  return sign == "+" ? "-" : sign == "-" ? "+" : sign == "*" ? "/" : sign == "/" ? "*" : sign;
}

Expression negated(const std::string& sign, const Expression& operand) {
  return {{Term::Form::prefix, sign, {operand.term}}, operand.shape, operand.is_of_blocks};
}

} // namespace

ExpressionMaker::ExpressionMaker(Dice& dice, const Repertoire& repertoire, Palette palette, Scope scope)
    : dice_(dice), repertoire_(repertoire), palette_(std::move(palette)), scope_(std::move(scope)) {
  std::erase_if(palette_.functions, [this](const host::Function* function) {
    return (function->form == host::Form::stream_operator || function->form == host::Form::aggregate) &&
           !scope_.allows_aggregates;
  });
}

Expression ExpressionMaker::infix(const std::string& sign, const Expression& a, const Expression& b) {
  // All operators of one class are typed alike.
  const Kind kind = sign.find_first_of("+-*/^") == 0 ? Kind::add : Kind::equal;
  const Shape operands[] = {a.shape, b.shape};
  return {{Term::Form::infix, sign, {a.term, b.term}},
          value::operator_shape(kind, operands).shape,
          a.is_of_blocks || b.is_of_blocks};
}

Expression ExpressionMaker::any(int depth) {
  if (depth <= 0) return dice_.one_of(scope_.slots);
  if (!made_.empty() && dice_.percent(10)) return dice_.one_of(made_);
  Expression expression = fresh(depth);
  if (text_of(expression.term).size() < 60) made_.push_back(expression);
  return expression;
}

Expression ExpressionMaker::fresh(int depth) {
  if (scope_.allows_aggregates && dice_.percent(scope_.every > 0 ? 35 : 15))
    if (auto made = built_in_aggregate(depth)) return *made;
  if (!palette_.functions.empty() && dice_.percent(35))
    if (auto made = call(*dice_.one_of(palette_.functions), depth)) return *made;
  const std::int64_t roll = dice_.between(0, 99);
  if (roll < 45) return arithmetic(depth);
  if (roll < 70) return chain(depth);
  if (roll < 78) return common_factor(depth);
  if (roll < 87) return prefixed(depth);
  if (roll >= 97 && scope_.allows_text) return text(depth);
  return palette_.has_new_forms ? condition(depth - 1) : arithmetic(depth);
}

Expression ExpressionMaker::number(int depth) {
  const Expression made = converted(any(depth), Type::integer);
  return is_text(made) ? literal() : made;
}

/// Smaller than its parent, and often a mere slot.
Expression ExpressionMaker::operand(int depth) { return number(dice_.percent(50) ? 0 : depth - 1); }

Expression ExpressionMaker::some_call(int depth) {
  if (palette_.functions.empty()) return any(depth);
  std::optional<Expression> made = call(*dice_.one_of(palette_.functions), depth);
  return made ? *std::move(made) : any(depth);
}

/// What the identities of functions are about: f(a * a), f(-a), f(g(a)), f(a + b).
Expression ExpressionMaker::argument(int depth) {
  const std::int64_t roll = dice_.between(0, 99);
  if (roll < 3) return literal();
  if (roll < 25 || depth <= 0) return any(0);
  if (roll < 40) return some_call(depth - 1);
  if (roll >= 65) return any(std::max(depth - 1, 1));
  const Expression a = number(0);
  if (roll < 55) return infix("*", a, a);
  return roll < 60 ? negated("-", a) : infix("^", a, {{Term::Form::literal, "2"}, {Type::integer}});
}

Expression ExpressionMaker::literal() {
  const std::int64_t roll = dice_.between(0, 99);
  const std::string spelling =
      roll < 55   ? dice_.one_of({"0", "1", "2", "-1", "0", "1", "2", "3", "4"})
      : roll < 68 ? dice_.one_of({"-3", "-2", "5", "7", "8", "10", "16", "100"})
      : roll < 74 ? dice_.one_of({"255", "1000", "-1000", "65536", "46341", "2147483647", "-2147483647"})
                  : dice_.one_of({"0.0", "1.0", "2.0", "0.5", "3.0", "-1.0", "10.0", "0.1", "-2.25", "1.0e10"});
  return {{Term::Form::literal, spelling}, {roll < 74 ? Type::integer : Type::float32}};
}

Expression ExpressionMaker::text(int depth) {
  const auto piece = [&] {
    return Expression{{Term::Form::literal, dice_.one_of({"'-'", "'x'", "'7'"})}, {Type::string, 1}};
  };
  const Expression argument = any(depth - 1);
  std::optional<Expression> start;
  if (const host::Function* const to_string = repertoire_.find("to_string")) start = applied(*to_string, {argument});
  const Expression label = infix("+", start ? *start : piece(), piece());
  return dice_.percent(40) ? label : infix("+", label, dice_.percent(50) ? piece() : any(0));
}

Expression ExpressionMaker::either_way(const std::string& sign, const Expression& a, const Expression& b) {
  return dice_.percent(80) ? infix(sign, a, b) : infix(sign, b, a);
}

/// a + b, a * a, a / 2, and now and then constants alone.
Expression ExpressionMaker::arithmetic(int depth) {
  const std::string sign = dice_.one_of({"+", "+", "-", "-", "*", "*", "*", "/", "/", "^"});
  const Expression a = dice_.percent(7) ? literal() : operand(depth);
  if (dice_.percent(25)) return infix(sign, a, a);
  return either_way(sign, a, dice_.percent(sign == "^" ? 85 : 55) ? literal() : operand(depth));
}

Expression ExpressionMaker::chain(int depth) {
  const std::string inner = dice_.one_of({"+", "+", "+", "-", "-", "*", "*", "*", "/", "/", "^"});
  const std::string outer = dice_.percent(55) ? inner : inverse_of(inner);
  const bool of_constants = dice_.percent(inner == "^" ? 90 : 50);
  const auto other = [&] { return of_constants ? literal() : operand(depth); };
  const Expression a = operand(depth);
  const Expression b = dice_.percent(10) ? a : other();
  const Expression c = dice_.percent(outer != inner ? 65 : 20) ? b : dice_.percent(15) ? a : other();
  const Expression start = either_way(inner, a, b);
  return either_way(outer, start, c);
}

/// a * c + b * c, a / c - b / c, (a + b) * c.
Expression ExpressionMaker::common_factor(int depth) {
  const std::string adding = dice_.one_of({"+", "+", "-"});
  const std::string scaling = dice_.one_of({"*", "*", "/"});
  const Expression a = operand(depth);
  const Expression b = operand(depth);
  const Expression c = dice_.percent(50) ? literal() : operand(depth);
  if (dice_.percent(35)) return either_way(scaling, infix(adding, a, b), c);
  if (dice_.percent(35)) return infix(adding, infix(scaling, c, a), infix(scaling, c, b));
  return infix(adding, infix(scaling, a, c), infix(scaling, b, c));
}

Expression ExpressionMaker::prefixed(int depth) {
  const Expression inner = number(depth - 1);
  const bool is_unsigned = inner.shape.type == Type::byte || inner.shape.type == Type::uint;
  const std::string sign = dice_.one_of({"-", "-", "NOT", is_unsigned ? "~" : "-"});
  return dice_.percent(30) ? negated(sign, negated(sign, inner)) : negated(sign, inner);
}

Expression ExpressionMaker::condition(int depth) {
  if (dice_.percent(15)) return negated("NOT", condition(depth));
  if (depth > 0 && dice_.percent(40)) {
    const std::string sign = dice_.one_of({"AND", "OR"});
    const Expression a = condition(depth - 1);
    if (dice_.percent(20)) return infix(sign, a, dice_.percent(50) ? a : negated("NOT", a));
    return either_way(sign, a, dice_.percent(15) ? literal() : condition(depth - 1));
  }
  const std::string sign = dice_.one_of({"=", "!=", "<", "<=", ">", ">="});
  const Expression a = any(dice_.percent(50) ? 0 : std::max(depth, 1) - 1 + dice_.percent(50));
  if (dice_.percent(15)) return infix(sign, a, a);
  return either_way(sign, a, dice_.percent(55) ? literal() : any(0));
}

/// Leaves the argument alone if it is of that sort already, number or text, or if no conversion is loaded.
Expression ExpressionMaker::converted(const Expression& argument, Type type) {
  if (is_text(argument) == (type == Type::string)) return argument;
  const host::Function* const conversion = repertoire_.find(
      type == Type::string ? "to_string" : dice_.one_of({"Length", "to_integer", "to_double", "to_float", "isnull"}));
  return conversion != nullptr ? applied(*conversion, {argument}).value_or(argument) : argument;
}

std::optional<Expression> ExpressionMaker::call(const host::Function& function, int depth) {
  const std::span overloads = host::items_of(function.descriptor->overloads);
  const RqlOverload& aim = *overloads[dice_.between(0, std::ssize(overloads) - 1)];
  std::vector<Expression> arguments;
  for (const RqlType type : std::span(aim.parameters, aim.arity).subspan(function.takes_index ? 1 : 0)) {
    std::optional<Expression> next;
    if (function.form == host::Form::aggregate) {
      next = aggregated(depth, Type{type}, false);
    } else if (!arguments.empty() && dice_.percent(40)) {
      next = converted(dice_.percent(60) ? literal() : arguments.back(), Type{type});
    } else {
      next = converted(argument(depth), Type{type});
    }
    if (!next) return std::nullopt;
    arguments.push_back(*std::move(next));
  }
  std::optional<Expression> made = applied(function, arguments);
  const host::Function* const to_integer = repertoire_.find("to_integer");
  if (made || to_integer == nullptr) return made;
  // An INTEGER promotes to most types, and nothing refuses it as some functions do a RATIONAL.
  for (Expression& argument : arguments)
    if (!is_text(argument)) argument = applied(*to_integer, {argument}).value_or(argument);
  return applied(function, arguments);
}

std::optional<Expression> ExpressionMaker::applied(const host::Function& function,
                                                   const std::vector<Expression>& arguments,
                                                   std::optional<std::int64_t> width) {
  Term term{Term::Form::call, function.name};
  std::vector<Shape> shapes(function.takes_index ? 1 : 0, {Type::float64});
  for (const Expression& argument : arguments) {
    term.operands.push_back(argument.term);
    shapes.push_back(argument.shape);
  }
  const bool sees_blocks = std::ranges::any_of(arguments, &Expression::is_of_blocks);
  const bool is_scalar = function.form == host::Form::scalar;
  if (function.form == host::Form::aggregate) {
    term.number = width ? *width : window_width(sees_blocks);
    if (!width) term.earliest = window_start(term.number);
  } else if (function.takes_width && (!is_scalar || dice_.percent(70))) {
    term.number = dice_.between(1, 12);
  }
  const auto [overload, typing] = host::resolve(function, shapes, is_scalar ? term.number : 0);
  if (!typing || (typing.shape.type == Type::string && !scope_.allows_text)) return std::nullopt;
  const bool covers_blocks = function.form == host::Form::aggregate && term.number == 0;
  const std::int64_t rows = covers_blocks ? scope_.every : is_scalar ? 0 : term.number;
  const Fraction interval = scope_.interval * (sees_blocks ? scope_.every : 1);
  const bool is_operator = function.form == host::Form::stream_operator;
  const host::CallSite site{{}, interval, is_operator ? std::max<std::int64_t>(rows, 1) : rows, covers_blocks};
  auto accepted = repertoire_.find_settings(dice_, function, *overload, site);
  // An operator's settings may change the rate or the slots, which in an expression they must not.
  for (int tries = 8; accepted && is_operator; accepted = repertoire_.find_settings(dice_, function, *overload, site)) {
    const host::PreparedCall::Operation& operation = accepted->operation;
    if (operation.interval == interval && operation.slots == 0 && has_modest_reach(operation)) break;
    if (--tries == 0) return std::nullopt;
  }
  if (!accepted) return std::nullopt;
  term.settings = std::move(accepted->settings);
  return Expression{std::move(term), typing.shape, covers_blocks || sees_blocks};
}

Expression ExpressionMaker::across(const Expression& each, std::int64_t slots) {
  const Expression other = dice_.percent(30)   ? Expression{{Term::Form::call, "axis"}, {Type::float64}}
                           : dice_.percent(50) ? each
                                               : literal();
  const Expression argument = dice_.percent(50) ? each : infix(dice_.one_of({"*", "*", "+", "-", ">"}), each, other);
  Expression made{{Term::Form::call, dice_.one_of({"MIN", "MAX", "AVG", "SUMC"}), {argument.term}},
                  value::aggregate_shape(Aggregate::sum, argument.shape).shape};
  for (const host::Function* function : repertoire_.palette(dice_, true).functions) {
    if (function->form != host::Form::aggregate) continue;
    // The rows of such a call are 1 apart, whatever the stream's interval.
    ExpressionMaker by_slot(dice_, repertoire_, palette_, {.slots = {each}, .interval = 1, .allows_text = false});
    const std::size_t arity = function->descriptor->overloads[0]->arity - (function->takes_index ? 1 : 0);
    if (const auto call = by_slot.applied(*function, std::vector(arity, argument), slots)) made = *call;
    break;
  }
  made.term.number = 0;
  made.term.is_across = true;
  return made;
}

std::optional<Expression> ExpressionMaker::built_in_aggregate(int depth) {
  const std::optional<Expression> argument = aggregated(depth, Type::integer, true);
  if (!argument) return std::nullopt;
  Term term{Term::Form::call,
            dice_.one_of({"MIN", "MAX", "AVG", "SUMC"}),
            {argument->term},
            {},
            window_width(argument->is_of_blocks)};
  if (term.number > 0 && !scope_.allows_keyword_windows) return std::nullopt;
  term.earliest = window_start(term.number);
  Expression folded{term, value::aggregate_shape(Aggregate::sum, argument->shape).shape,
                    term.number == 0 || argument->is_of_blocks};
  if (term.number == 0 || dice_.percent(90)) return folded;
  return infix(dice_.one_of({"*", "/"}), folded, {{Term::Form::literal, std::to_string(term.number)}, {Type::integer}});
}

/// What an aggregate may fold: it reads a slot, and may hold another aggregate. A number holds no text.
std::optional<Expression> ExpressionMaker::aggregated(int depth, Type type, bool is_for_keyword) const {
  std::vector<Expression> slots = scope_.slots;
  const bool wants_text = type == Type::string && std::ranges::any_of(slots, is_text);
  std::erase_if(slots, [&](const Expression& slot) { return is_text(slot) != wants_text; });
  if (slots.empty()) return std::nullopt;
  if (wants_text || dice_.percent(depth > 1 ? 30 : 50)) return dice_.one_of(slots);
  ExpressionMaker inner(dice_, repertoire_, palette_,
                        {.slots = slots,
                         .interval = scope_.interval,
                         .allows_aggregates = palette_.has_new_forms && depth > 1,
                         .every = scope_.every,
                         .allows_text = false,
                         .allows_keyword_windows = scope_.allows_keyword_windows && !is_for_keyword});
  Expression made = inner.any(std::max(depth - 1, 1));
  return reads_a_slot(made.term) ? std::optional(std::move(made)) : std::nullopt;
}

/// 0 stands for the block of an EVERY.
std::int64_t ExpressionMaker::window_width(bool holds_block) {
  if (holds_block) return dice_.between(1, 4);
  if (scope_.every > 0 && dice_.percent(70)) return 0;
  return dice_.between(1, dice_.percent(85) ? 6 : 70);
}

std::optional<std::int64_t> ExpressionMaker::window_start(std::int64_t width) {
  if (width == 0 || !palette_.has_new_forms || dice_.percent(65)) return std::nullopt;
  return dice_.between(-width - 2, 3);
}

} // namespace rql::check
