// Rewrites expressions bottom-up, applying at each operation the first rule that fits. Every rule keeps the type, the
// value and the NULLs for all inputs. So E*0 stays, FLOAT and DOUBLE are never regrouped, and x+1-1 stays because x+1
// may overflow. Recurrences and aggregates are never folded, since their values depend on more than their operands'.
#include <algorithm>
#include <utility>

#include <rql/pass.hpp>

namespace {

using namespace rql;

/// Merging the literals of a long concatenation one by one would otherwise take quadratic room.
constexpr std::int64_t longest_merged_text = 1024;

/// A rule changes or drops nodes down to its operands' operands.
constexpr int deepest_rewrite = 2;

/// An operation with an INTEGER constant on one side.
struct WithConstant {
  Expr other;
  Expr constant;
  std::int64_t value;
};

/// Matches `E op c`, and `c op E` if the operator commutes.
std::optional<WithConstant> with_constant(Expr node) {
  if (const auto value = node.right().value<std::int32_t>()) return WithConstant{node.left(), node.right(), *value};
  if (!node.is(Kind::add) && !node.is(Kind::multiply)) return std::nullopt;
  if (const auto value = node.left().value<std::int32_t>()) return WithConstant{node.right(), node.left(), *value};
  return std::nullopt;
}

bool is_additive(Expr node) { return node.is(Kind::add) || node.is(Kind::subtract); }

/// What is known of a subexpression that has been simplified.
struct Simplified {
  Expr node;
  Shape shape;
  /// Whether this pass made it from a product. The user's own powers are not extended.
  bool is_made_power = false;
  /// Whether it adds something to a STRING.
  bool extends_text = false;
  /// How many steps below it the nearest node lies that means more to another pass than this one can know.
  int guarded_depth = deepest_rewrite + 1;
};

class Simplifier {
public:
  explicit Simplifier(Plan plan) : plan_(plan) {}

  Simplified operator()(Expr node, std::span<const Simplified> operands) {
    shapes_.resize(operands.size());
    std::ranges::transform(operands, shapes_.begin(), &Simplified::shape);
    const Shape shape = node.result_shape(shapes_).shape;
    int depth = node.has_unknown(Role::semantic) ? 0 : deepest_rewrite + 1;
    for (const Simplified& operand : operands) depth = std::min(depth, operand.guarded_depth + 1);
    if (operands.empty() || depth <= deepest_rewrite) return {.node = node, .shape = shape, .guarded_depth = depth};
    return rewritten(node, shape, operands);
  }

private:
  Simplified rewritten(Expr node, Shape shape, std::span<const Simplified> operands) const {
    if (const Expr constant = folded(node, shape))
      return {replaced(node, constant, "it is constant, and computed once"), shape};
    if (operands.size() != 2) return {node, shape};
    if (is_exact(shape.type)) {
      if (const Expr power = as_power(node, operands[0]))
        return {replaced(node, power, "it is written as a power"), shape, true};
      if (const Expr merged = merged_steps(node)) return {replaced(node, merged, "its constants are added up"), shape};
      if (const Expr merged = merged_factors(node))
        return {replaced(node, merged, "its constants are multiplied out"), shape};
    }
    if (const Expr merged = merged_texts(node, operands[0]))
      return {replaced(node, merged, "its texts are joined"), shape, false, true};
    for (const Simplified& operand : operands)
      if (operand.shape.type == Type::integer && is_neutral_for(node, operand.node))
        return {replaced(node, operand.node, "its constant changes nothing, and is left out"), shape,
                operand.is_made_power};
    return {node, shape, false, node.is(Kind::add) && shapes_[0].type == Type::string};
  }

  static Expr replaced(Expr node, Expr replacement, std::string_view why) {
    remark(node, why);
    return node.replace_with(replacement);
  }

  // Each rule gives the replacement for the node, or no node if it does not fit.

  /// A function that takes a width is kept, since a constant could not carry that width.
  Expr folded(Expr node, Shape shape) const {
    if (shape.length > longest_merged_text || (node.is(Kind::call) && plan_.callee(node.name()).takes_width)) return {};
    return node.evaluate();
  }

  /// E*E is E^2, and E^n*E is E^(n+1).
  static Expr as_power(Expr node, const Simplified& left) {
    if (!node.is(Kind::multiply) || left.node.is(Kind::constant)) return {};
    if (left.node.same_as(node.right())) return Expr::binary(Kind::power, left.node, Expr::constant(2));
    if (!left.is_made_power || !left.node.left().same_as(node.right())) return {};
    left.node.right().set(Key::value, *left.node.right().value<std::int32_t>() + 1);
    return left.node;
  }

  /// (E+c1)+c2 is E+c, if both steps go the same way: then the first overflows only if their sum does.
  static Expr merged_steps(Expr node) {
    const auto outer = is_additive(node) ? with_constant(node) : std::nullopt;
    const auto inner = outer && is_additive(outer->other) ? with_constant(outer->other) : std::nullopt;
    if (!inner) return {};
    const std::int64_t inner_sign = outer->other.is(Kind::add) ? 1 : -1;
    const std::int64_t first = inner_sign * inner->value;
    const std::int64_t second = node.is(Kind::add) ? outer->value : -outer->value;
    return first * second >= 0 && set_constant(*inner, inner_sign * (first + second)) ? outer->other : Expr();
  }

  /// (E*c1)*c2 is E*c, if c2 is at least 1, for the same reason.
  static Expr merged_factors(Expr node) {
    const auto outer = node.is(Kind::multiply) ? with_constant(node) : std::nullopt;
    const auto inner = outer && outer->other.is(Kind::multiply) ? with_constant(outer->other) : std::nullopt;
    return inner && outer->value >= 1 && set_constant(*inner, inner->value * outer->value) ? outer->other : Expr();
  }

  /// (E+'s')+'t' is E+'st', if E is a STRING.
  static Expr merged_texts(Expr node, const Simplified& left) {
    if (!node.is(Kind::add) || !left.extends_text) return {};
    const Expr inner = left.node;
    const auto first = inner.right().value<std::string_view>();
    const auto second = node.right().value<std::string_view>();
    if (!first || !second || std::ssize(*first) + std::ssize(*second) > longest_merged_text) return {};
    inner.right().set(Key::value, format("{}{}", *first, *second));
    return inner;
  }

  /// E+0, 0+E, E-0, E*1, 1*E and E/1.
  static bool is_neutral_for(Expr node, Expr operand) {
    const bool scales = node.is(Kind::multiply) || node.is(Kind::divide);
    const auto match = scales || is_additive(node) ? with_constant(node) : std::nullopt;
    return match && match->other == operand && match->value == (scales ? 1 : 0);
  }

  /// False if the value does not fit an INTEGER.
  static bool set_constant(const WithConstant& operation, std::int64_t value) {
    return std::in_range<std::int32_t>(value) && operation.constant.set(Key::value, value);
  }

  Plan plan_;
  std::vector<Shape> shapes_;
};

/// Every rule treats like fields alike, but for E*E: of the fields of a[_] * a[3], only the fourth is a square.
bool may_hold_lone_square(Field field) {
  const auto is_fixed_slot = [](Expr node) {
    return (node.is(Kind::input_slot) || node.is(Kind::stream_slot)) && node.slot_count() == 1 &&
           !node.parent().is(Kind::slot_range);
  };
  if (!field.is_like_fields() || std::ranges::none_of(field.walk<Expr>(), is_fixed_slot)) return false;
  bool has_exact_product = false;
  fold<Shape>(field.expression(), [&](Expr node, std::span<const Shape> operands) {
    const Shape shape = node.result_shape(operands).shape;
    has_exact_product |= node.is(Kind::multiply) && is_exact(shape.type) && !node.left().is(Kind::constant) &&
                         !node.right().is(Kind::constant);
    return shape;
  });
  return has_exact_product;
}

void simplify(Plan plan) {
  Simplifier simplifier(plan);
  for (const Stream stream : plan.streams()) {
    if (std::ranges::any_of(stream.fields(), may_hold_lone_square)) stream.spell_out();
    for (const Expr expression : stream.expressions())
      if (expression.operand_count() != 0) fold<Simplified>(expression, std::ref(simplifier));
  }
}

} // namespace

RQL_PASS(.name = "simplifyFieldExpressions", .summary = "Folds constants and simplifies exact arithmetic.",
         .needs = {property::shapes, property::conditions_typed}, .run = simplify, .level = 3,
         .takes_like_fields = true)
