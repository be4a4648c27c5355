// Expressions: the programs of fields, window groups and rule conditions.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <rql/detail/lists.hpp>
#include <rql/facts.hpp>
#include <rql/format.hpp>
#include <rql/node.hpp>
#include <rql/types.hpp>

namespace rql {

/// A shape, or the reason why there is none. The reason is empty if it has already been given for an operand.
struct Typing {
  Shape shape;
  std::string refusal;

  explicit operator bool() const { return shape.type != Type::none; }
};

namespace detail {

inline Typing from_abi(const RqlShape& shape) {
  return {{static_cast<Type>(shape.type), shape.length}, std::string(from_abi(shape.refusal))};
}

inline std::vector<RqlShape> shapes_to_abi(std::span<const Shape> shapes) {
  std::vector<RqlShape> all(shapes.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = {static_cast<RqlType>(shapes[i].type), shapes[i].length, {}};
  return all;
}

} // namespace detail

class Bindings;

class Expr : public Node {
public:
  using Node::Node;

  /// A constant of the type that T holds: std::uint8_t, std::int32_t, std::uint32_t, Rational, float, double or text.
  template <class T>
  static Expr constant(const T& value) {
    static_assert(type_of<T> != Type::none, "the language has no such type; a whole number is a std::int32_t");
    const Node made = create(Kind::constant);
    if constexpr (std::same_as<T, Rational>) {
      made.set(Key::type, Type::rational).set(Key::value, Fraction(value.numerator, value.denominator));
    } else if constexpr (std::is_arithmetic_v<T>) {
      made.set(Key::type, type_of<T>).set(Key::value, value);
    } else {
      made.set(Key::type, Type::string).set(Key::value, value);
    }
    return made.as<Expr>();
  }

  /// An expression written as in a query, such as parse("20 * log10({} / {})", x, 0.5). Each {} takes the next value:
  /// an Expr stands there as if in parentheses; a double, a float or a Fraction as a constant of that type; and text
  /// and whole numbers are written out. It may be used at any stage, since the host checks and resolves the result once
  /// the pass returns.
  template <class... Values>
  static Expr parse(std::string_view pattern, const Values&... values) {
    std::vector<Node> spliced;
    [[maybe_unused]] const auto spelt = [&]<class T>(const T& value) {
      if (pattern.find("{}") == std::string_view::npos)
        throw std::invalid_argument("it gave Expr::parse more values than its text has {}");
      if constexpr (std::derived_from<T, Node>) {
        spliced.push_back(value);
      } else if constexpr (std::floating_point<T>) {
        spliced.push_back(constant(value).set(Key::spelling, format("{}", value)));
      } else if constexpr (std::same_as<T, Fraction>) {
        spliced.push_back(create(Kind::constant).set(Key::type, Type::rational).set(Key::value, value));
      } else if constexpr (std::signed_integral<T>) {
        return format(value < 0 ? "({})" : "{}", value);
      } else {
        return format("{}", value);
      }
      return format("spliced${}", spliced.size() - 1);
    };
    std::string text;
    (detail::fill_next(text, pattern, spelt(values)), ...);
    // A floating top could not be replaced.
    const Node holder = create(Kind::list);
    holder.append(Node(detail::ask<RqlNode>(&RqlHost::parse, detail::to_abi(text.append(pattern)))));
    for (const Expr name : holder.walk<Expr>(Kind::reference))
      if (constexpr std::string_view prefix = "spliced$"; name.name().starts_with(prefix))
        name.replace_with(spliced.at(std::stoul(std::string(name.name().substr(prefix.size())))).clone());
    return holder.operand<Expr>(0).clone();
  }

  static Expr input_slot(std::int64_t slot) { return create(Kind::input_slot).set(Key::slot, slot).as<Expr>(); }
  static Expr unary(Kind kind, Expr operand) { return create(kind, {operand}).as<Expr>(); }
  static Expr binary(Kind kind, Expr left, Expr right) { return create(kind, {left, right}).as<Expr>(); }

  /// `function` must be spelt canonically.
  static Expr call(std::string_view function, const std::vector<Node>& arguments) {
    return create(Kind::call, arguments).set(Key::name, function).as<Expr>();
  }

  /// A setting, to follow a call's arguments: a number, a Fraction, text, or a list of at least one double.
  template <class T>
  static Expr setting(const T& value) {
    const Node made = create(Kind::setting);
    if constexpr (std::convertible_to<const T&, std::span<const double>>) {
      made.set(Key::value, detail::text_of_list(value)).set(Key::numbers, detail::bytes_of_list(value));
    } else {
      made.set(Key::value, value);
    }
    return made.as<Expr>();
  }

  Expr clone() const { return Node::clone().as<Expr>(); }
  Expr operand(std::size_t index) const { return Node::operand<Expr>(index); }
  std::vector<Expr> operands() const { return Node::operands<Expr>(); }
  Expr left() const { return operand(0); }
  Expr right() const { return operand(1); }

  /// What the names of a pattern stand for, if this matches it. <rql/pattern.hpp> has the rules, and defines these two.
  inline std::optional<Bindings> match(std::string_view pattern) const;
  /// Erases this node, and gives what took its place: the pattern, with each name replaced by what it stands for.
  inline Expr replace_with(std::string_view pattern, const Bindings& names) const;
  using Node::replace_with;

  /// Makes this a node of another kind, with the same operands and attributes.
  void set_kind(Kind kind) const { detail::call(&RqlHost::set_kind, handle(), static_cast<RqlKind>(kind)); }

  /// Of a call, its function; of a reference, the name before any dot or bracket.
  std::string_view name() const { return get<std::string_view>(Key::name); }
  /// Of an input_slot, output_slot or stream_slot.
  std::int64_t slot() const { return get<std::int64_t>(Key::slot); }
  /// In like fields, a slot or a reference may advance: it reads the next slot for each field. This is then the number
  /// of those fields, and otherwise 1.
  std::int64_t slot_count() const { return find<std::int64_t>(Key::count).value_or(1); }
  /// Makes it advance over so many slots, if that is more than one.
  Expr over_slots(std::int64_t count) const { return count > 1 ? set(Key::count, count).as<Expr>() : *this; }

  /// The value, if this is a constant of just the type that T holds, and not NULL.
  template <class T>
  std::optional<T> value() const {
    static_assert(type_of<T> != Type::none, "the language has no such type; a whole number is a std::int32_t");
    if (!is(Kind::constant) || !has(Key::value) || get<Type>(Key::type) != type_of<T>) return std::nullopt;
    if constexpr (std::same_as<T, Rational>) {
      const auto terms = get<Fraction>(Key::value);
      return Rational{static_cast<std::int32_t>(terms.numerator()), static_cast<std::int32_t>(terms.denominator())};
    } else {
      return get<T>(Key::value);
    }
  }

  /// The value, if this is a constant of any numeric type or a setting that is one number.
  std::optional<double> number() const {
    if (!is(Kind::constant) && !is(Kind::setting)) return std::nullopt;
    if (const auto narrow = value<float>()) return *narrow;
    if (const auto whole = find<std::int64_t>(Key::value)) return static_cast<double>(*whole);
    if (const auto fraction = find<Fraction>(Key::value)) return fraction->to_double();
    return find<double>(Key::value);
  }

  /// A floating constant with this operation's value, if its operands are constants and the value is not NULL.
  Expr evaluate() const { return Expr(detail::ask<RqlNode>(&RqlHost::evaluate, handle())); }

  /// One step of typing: what this node gives for operands of these shapes. A slot has to be in the plan to be typed.
  Typing result_shape(std::span<const Shape> operands) const {
    const std::vector<RqlShape> shapes = detail::shapes_to_abi(operands);
    return detail::from_abi(detail::ask<RqlShape>(&RqlHost::result_shape, handle(), shapes.data(), shapes.size()));
  }

  /// Has the function that this calls check its settings, for operands of these shapes. If it refuses, that is reported
  /// as an error, and the result is false. An operator's call gets its `earliest` and `latest`. Needs `settings_read`
  /// and `durations_resolved`.
  bool check_call(std::span<const Shape> operands) const {
    const std::vector<RqlShape> shapes = detail::shapes_to_abi(operands);
    return detail::ask<std::uint32_t>(&RqlHost::check_call, handle(), shapes.data(), shapes.size()) != 0;
  }

  /// What the function that this calls states for its settings; nothing if this is no call, or one that is refused.
  /// Among streams it needs `settings_read` and `durations_resolved`, and the arguments are taken to be DOUBLEs.
  Facts facts() const { return detail::facts_from_abi(*detail::ask<const RqlFacts*>(&RqlHost::facts, handle())); }

  /// Types the whole expression, calling `on_refusal(Expr, reason)` at each operation that has no type.
  template <class OnRefusal>
  Shape shape(OnRefusal on_refusal) const {
    return fold<Shape>(*this, [&](Expr node, std::span<const Shape> operands) {
      const Typing typing = node.result_shape(operands);
      if (!typing.refusal.empty()) on_refusal(node, typing.refusal);
      return typing.shape;
    });
  }

  /// Its type is none if the expression has none. Takes time in proportion to the expression's size.
  Shape shape() const {
    return shape([](Expr, const std::string&) {});
  }
  Type type() const { return shape().type; }
};

} // namespace rql
