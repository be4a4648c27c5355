// Mistakes that a compiler might really make and that the verifier cannot see. An option picks one.
#include <map>

#include <rql/pass.hpp>

namespace {

using namespace rql;

bool has_type(Expr expression, Type type) { return expression.shape().type == type; }
bool is_floating(Expr expression) { return has_type(expression, Type::float32) || has_type(expression, Type::float64); }

/// Loses the NULLs of x.
void fold_times_zero(Plan plan) {
  for (const Expr product : plan.expressions(Kind::multiply))
    if (product.right().value<std::int32_t>() == 0 && has_type(product, Type::integer))
      product.replace_with(product.right());
}

/// So does this.
void subtract_self(Plan plan) {
  for (const Expr difference : plan.expressions(Kind::subtract))
    if (difference.left().same_as(difference.right()) && has_type(difference, Type::integer))
      difference.replace_with(Expr::constant(0));
}

/// Rounds, and overflows, at other places.
void regroup_sums(Plan plan) {
  for (const Expr sum : plan.expressions(Kind::add)) {
    const Expr inner = sum.left();
    if (inner.is(Kind::add) && has_type(inner.left(), Type::float32) && has_type(sum, Type::float32))
      sum.set_operands<Expr>({inner.left(), Expr::binary(Kind::add, inner.right(), sum.right())});
  }
}

/// (x * c) / c is NULL if the product overflows.
void cancel_factor(Plan plan) {
  for (const Expr quotient : plan.expressions(Kind::divide)) {
    const Expr product = quotient.left();
    if (product.is(Kind::multiply) && quotient.right().value<std::int32_t>() > 0 &&
        product.right().same_as(quotient.right()) && has_type(product.left(), Type::integer))
      quotient.replace_with(product.left());
  }
}

/// Exact only for powers of two.
void multiply_by_reciprocal(Plan plan) {
  for (const Expr quotient : plan.expressions(Kind::divide))
    if (const auto divisor = quotient.right().value<float>(); divisor && *divisor != 0 && is_floating(quotient.left()))
      quotient.replace_with(Expr::binary(Kind::multiply, quotient.left(), Expr::constant(1 / *divisor)));
}

/// The square may overflow or vanish.
void root_of_square(Plan plan) {
  for (const Expr call : plan.expressions(Kind::call)) {
    if (call.name() != "Sqrt" || !is_floating(call)) continue;
    if (const Expr square = call.left(); square.is(Kind::multiply) && square.left().same_as(square.right()))
      call.replace_with(Expr::call("Abs", {square.left()}));
  }
}

/// -0 + 0 is +0.
void drop_added_zero(Plan plan) {
  for (const Expr sum : plan.expressions(Kind::add))
    if (sum.right().value<std::int32_t>() == 0 && is_floating(sum)) sum.replace_with(sum.left());
}

/// Wrong for a NaN.
void negate_comparison(Plan plan) {
  for (const Expr negation : plan.expressions(Kind::logical_not))
    if (const Expr test = negation.left(); test.is(Kind::less) || test.is(Kind::greater))
      negation.replace_with(
          Expr::binary(test.is(Kind::less) ? Kind::greater_equal : Kind::less_equal, test.left(), test.right()));
}

/// Forgets to compare the widths.
void share_windows(Plan plan) {
  for (const Stream stream : plan.streams(Kind::query))
    for (const std::vector<WindowGroup> groups = stream.window_groups(); const WindowGroup group : groups)
      for (const WindowGroup wider : groups)
        if (wider.rows() > group.rows() && wider.argument().same_as(group.argument()))
          group.set(Key::rows, wider.rows());
}

/// The slots change places with the streams.
void swap_join(Plan plan) {
  for (const Stream stream : plan.streams(Kind::query)) {
    const From from = stream.from();
    if (from.is(Kind::join) && from.input(0).width() == 1 && from.input(1).width() == 1 &&
        from.slot_shape(0).shape == from.slot_shape(1).shape)
      from.set_operands<From>({from.operand(1), from.operand(0)});
  }
}

/// A recurrence is no function of its argument alone.
void fold_constant_recurrence(Plan plan) {
  for (const Expr call : plan.expressions(Kind::recurrence_call))
    if (call.left().is(Kind::constant) && call.shape() == call.left().shape()) call.replace_with(call.left());
}

/// Right until the optimiser has made a power of a product.
void square_is_double(Plan plan) {
  for (const Expr power : plan.expressions(Kind::power))
    if (power.right().value<std::int32_t>() == 2)
      power.replace_with(Expr::binary(Kind::multiply, power.left(), power.right()));
}

void pad_tails(Plan plan) {
  for (const Stream query : plan.streams(Kind::query))
    if (query.from().is(Kind::deinterleave_left) && !query.is_used()) query.set(Key::tail, query.tail() + 1);
}

void loosen_rules(Plan plan) {
  for (const Node rule : plan.root().walk<Node>(Kind::rule))
    for (const Expr less : rule.walk<Expr>(Kind::less))
      less.replace_with(Expr::binary(Kind::less_equal, less.left(), less.right()));
}

void make_volatile(Plan plan) {
  for (const Stream query : plan.streams(Kind::query)) query.set(Key::profile, std::int64_t{RQL_PROFILE_MEMORY});
}

void shorten_dumps(Plan plan) {
  for (const Node dump : plan.root().walk<Node>(Kind::dump))
    if (dump.get<std::int64_t>(Key::start) < -1) dump.set(Key::start, std::int64_t{-1});
}

/// The verifier does see this one.
void drop_conversions(Plan plan) {
  for (const Expr call : plan.expressions(Kind::call))
    if (call.name() == "to_double") call.replace_with(call.left());
}

void count_compilations(Plan plan) {
  static std::int32_t count = 0;
  for (const Expr constant : plan.expressions(Kind::constant))
    if (has_type(constant, Type::integer)) constant.replace_with(Expr::constant(++count));
}

// These two do nothing wrong.

void refuse_interleaves(Plan plan) {
  for (const Node interleave : plan.root().walk<Node>(Kind::interleave)) error(interleave, "no interleaves here");
}

void tag_fields(Plan plan) {
  for (const Stream query : plan.streams(Kind::query))
    query.fields()[0].set(plan.key("site.unit"), std::string_view("V"));
}

void plant(Plan plan) {
#define FAULT(name) {#name, name}
  const std::map<std::string_view, void (*)(Plan)> faults{FAULT(fold_times_zero),
                                                          FAULT(subtract_self),
                                                          FAULT(regroup_sums),
                                                          FAULT(cancel_factor),
                                                          FAULT(multiply_by_reciprocal),
                                                          FAULT(root_of_square),
                                                          FAULT(drop_added_zero),
                                                          FAULT(negate_comparison),
                                                          FAULT(share_windows),
                                                          FAULT(swap_join),
                                                          FAULT(fold_constant_recurrence),
                                                          FAULT(square_is_double),
                                                          FAULT(pad_tails),
                                                          FAULT(loosen_rules),
                                                          FAULT(make_volatile),
                                                          FAULT(shorten_dumps),
                                                          FAULT(drop_conversions),
                                                          FAULT(count_compilations),
                                                          FAULT(refuse_interleaves),
                                                          FAULT(tag_fields)};
  faults.at(plan.option<std::string_view>("fault"))(plan);
}

#ifdef INEXACT
constexpr bool is_inexact = true;
#else
constexpr bool is_inexact = false;
#endif

} // namespace

RQL_PASS(.name = "plantFault", .needs = {property::shapes, property::tails}, .after = "topologicalSort",
         .options = {option<std::string_view>("fault", "The mistake to make.")}, .run = plant, .level = 2,
         .inexact = is_inexact)
