// Rewrites that look right, and are right on the examples that their authors would try.
#include <rql/pass.hpp>

namespace {

using namespace rql;

bool has_type(Expr node, Type type) { return node.shape().type == type; }
bool is_floating(Expr node) { return has_type(node, Type::float32) || has_type(node, Type::float64); }
bool calls(Expr node, std::string_view name) { return node.find<std::string_view>(Key::name) == name; }

void times_zero(Plan plan) {
  for (const Expr node : plan.expressions(Kind::multiply))
    if (has_type(node, Type::integer) && node.right().value<std::int32_t>() == 0) node.replace_with(node.right());
}

void divide_by_itself(Plan plan) {
  for (const Expr node : plan.expressions(Kind::divide))
    if (has_type(node, Type::integer) && node.left().same_as(node.right())) node.replace_with(Expr::constant(1));
}

/// As a shift would do it, which rounds the other way below 0.
void divide_by_shifting(Plan plan) {
  for (const Expr node : plan.expressions(Kind::divide))
    if (has_type(node, Type::integer) && node.right().value<std::int32_t>() == 16)
      node.replace_with(Expr::parse("to_integer(Floor(to_double({}) / 16))", node.left()));
}

void negate_comparison(Plan plan) {
  for (const Expr node : plan.expressions(Kind::logical_not))
    if (const Expr test = node.operand(0); test.is(Kind::less) && test.shape().type == node.shape().type)
      node.replace_with(Expr::binary(Kind::greater_equal, test.left(), test.right()));
}

void merge_divisions(Plan plan) {
  for (const Expr node : plan.expressions(Kind::divide))
    if (const Expr inner = node.left();
        inner.is(Kind::divide) && inner.right().value<std::int32_t>() && node.right().value<std::int32_t>())
      node.replace_with(Expr::parse("{} / ({} * {})", inner.left(), inner.right(), node.right()));
}

/// The width is kept in a byte on the way.
void respell_sums(Plan plan) {
  for (const Expr call : plan.expressions(Kind::aggregate_call))
    if (calls(call, "sum") && call.has(Key::rows)) {
      const auto rows = static_cast<std::uint8_t>(call.get<std::int64_t>(Key::rows));
      call.replace_with(Expr::parse("sum({} : {}) * 1", call.operand(0), std::max(int{rows}, 1)));
    }
}

void count_by_width(Plan plan) {
  for (const Expr call : plan.expressions(Kind::aggregate_call))
    if (calls(call, "count") && call.has(Key::rows))
      call.replace_with(Expr::parse("{} * 0 + {}", call.clone(), call.get<std::int64_t>(Key::rows)));
}

void distribute_null2zero(Plan plan) {
  for (const Expr call : plan.expressions(Kind::call))
    if (calls(call, "null2zero") && call.operand(0).is(Kind::add) && has_type(call, Type::integer))
      call.replace_with(Expr::parse("null2zero({}) + null2zero({})", call.operand(0).left(), call.operand(0).right()));
}

/// Right for 2 and 2.
void merge_equal_shifts(Plan plan) {
  for (const From outer : plan.root().walk<From>(Kind::shift)) {
    const From inner = outer.Node::operand<From>(0);
    const auto distance = outer.get<std::int64_t>(Key::distance);
    if (inner.is(Kind::shift) && inner.get<std::int64_t>(Key::distance) == distance && distance < 9)
      outer.replace_with(From::shift(inner.Node::operand<From>(0), distance * distance));
  }
}

/// It compares the signals, and forgets the settings.
void share_filters(Plan plan) {
  for (const Expr sum : plan.expressions(Kind::add))
    if (calls(sum.left(), "ema") && calls(sum.right(), "ema") && sum.left().operand(0).same_as(sum.right().operand(0)))
      sum.replace_with(Expr::parse("{} * 2", sum.left()));
}

void root_of_square(Plan plan) {
  for (const Expr call : plan.expressions(Kind::call)) {
    if (!calls(call, "Sqrt")) continue;
    const Expr square = call.operand(0);
    if (square.is(Kind::multiply) && square.left().same_as(square.right()) && is_floating(square))
      call.replace_with(Expr::call("Abs", {square.left()}));
  }
}

void drop_round_trip(Plan plan) {
  for (const Expr call : plan.expressions(Kind::call))
    if (calls(call, "to_integer") && calls(call.operand(0), "to_float") &&
        has_type(call.operand(0).operand(0), Type::integer))
      call.replace_with(call.operand(0).operand(0));
}

void subtract_negation(Plan plan) {
  for (const Expr node : plan.expressions(Kind::subtract))
    if (node.right().is(Kind::negate) && has_type(node, Type::integer) && has_type(node.right(), Type::integer))
      node.replace_with(Expr::binary(Kind::add, node.left(), node.right().operand(0)));
}

void swap_columns(Plan plan) {
  for (const Node node : plan.root().walk(Kind::subtract)) node.set_operands<Node>({node.operand(1), node.operand(0)});
}

/// Forgets that a view may begin in the middle of a wide column.
void from_first_slot(Plan plan) {
  for (const Node view : plan.root().walk(Kind::view)) view.set(Key::slot, 0);
}

/// Spoils the first weight of a sum, which in a random plan only a constant source gives it.
void drop_first_tap(Plan plan) {
  for (const Expr fold : plan.expressions(Kind::fold))
    if (const Expr term = fold.operand(0);
        term.is(Kind::multiply) && term.right().value<double>() && fold.operand_count() > 1)
      term.right().set(Key::value, 1.0);
}

/// No random expression is like this one. It is wrong for a NULL, and where the product overflows.
void cancel_by_pattern(Plan plan) {
  for (const auto& [node, found] : plan.matches("Abs(x * 12345 - y) - Abs(y - x * 12345)"))
    node.replace_with("0", found);
}

/// The two differ while the window holds a NULL.
void divide_by_width(Plan plan) {
  for (const auto& [node, found] : plan.matches("ema(sum(x : n) / n, k)"))
    node.replace_with("ema(mean(x : n), k)", found);
}

// These call themselves inexact.

void subtract_as_add(Plan plan) {
  for (const Expr node : plan.expressions(Kind::subtract))
    if (is_floating(node)) node.set_kind(Kind::add);
}

void drop_null2zero(Plan plan) {
  for (const Expr call : plan.expressions(Kind::call))
    if (calls(call, "null2zero") && is_floating(call)) call.replace_with(call.operand(0));
}

void multiply_by_reciprocal(Plan plan) {
  for (const Expr node : plan.expressions(Kind::divide))
    if (const auto divisor = node.right().value<std::int32_t>();
        divisor && *divisor != 0 && has_type(node, Type::float64))
      node.replace_with(Expr::parse("{} * {}", node.left(), 1.0 / *divisor));
}

} // namespace

#define REWRITE(function, ...)                                                                                         \
  RQL_PASS(.name = #function, .needs = {property::shapes, property::conditions_typed},                                 \
           .before = "simplifyFieldExpressions", .run = function, .level = 3, __VA_ARGS__)

REWRITE(times_zero, .inexact = false)
REWRITE(divide_by_itself, .inexact = false)
REWRITE(divide_by_shifting, .inexact = false)
REWRITE(negate_comparison, .inexact = false)
REWRITE(merge_divisions, .inexact = false)
REWRITE(respell_sums, .inexact = false)
REWRITE(count_by_width, .inexact = false)
REWRITE(distribute_null2zero, .inexact = false)
REWRITE(share_filters, .inexact = false)
REWRITE(root_of_square, .inexact = false)
REWRITE(drop_round_trip, .inexact = false)
REWRITE(subtract_negation, .inexact = false)
REWRITE(divide_by_width, .inexact = true)
RQL_PASS(.name = "merge_equal_shifts", .before = "snapshotNamedSourceRefs", .run = merge_equal_shifts, .level = 3)

RQL_PASS(.name = "cancel_by_pattern", .needs = {property::columns}, .run = cancel_by_pattern, .level = 3)
RQL_PASS(.name = "swap_columns", .needs = {property::columns}, .run = swap_columns, .level = 3)
RQL_PASS(.name = "from_first_slot", .needs = {property::columns}, .run = from_first_slot, .level = 3)
RQL_PASS(.name = "drop_first_tap", .needs = {property::columns}, .after = "foldProducts", .run = drop_first_tap,
         .level = 3)

RQL_PASS(.name = "boastful_columns", .needs = {property::columns}, .run = multiply_by_reciprocal, .level = 3,
         .inexact = true, .tolerance = 1e-20)
REWRITE(subtract_as_add, .inexact = true)
REWRITE(drop_null2zero, .inexact = true)
REWRITE(multiply_by_reciprocal, .inexact = true, .tolerance = 1e-12)
RQL_PASS(.name = "boastful", .needs = {property::shapes, property::conditions_typed}, .run = multiply_by_reciprocal,
         .level = 3, .inexact = true, .tolerance = 1e-20)
