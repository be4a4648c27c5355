// Turns x^k, for a small whole k, into products.
//
// A DOUBLE is squared again and again, so x^13 takes five products and may differ from pow() in its last bits. A power
// that is not finite is NULL, which `finite` keeps so. The square of a FLOAT is exact either way; its higher powers
// are rounded only once, so they stay. Whole numbers and fractions are exact, and no smaller power of one overflows
// unless the whole power does.
#include <bit>
#include <cmath>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

int highest_exponent(Type type) { return type == Type::float64 ? 16 : type == Type::float32 ? 2 : 8; }

std::optional<double> number_in(Expr exponent, Type type) {
  if (!exponent.is(Kind::constant)) return std::nullopt;
  // A whole number raised to anything but an INTEGER follows other rules.
  if (exponent.get<Type>(Key::type) == Type::integer) return exponent.find<std::int32_t>(Key::value);
  return is_exact(type) ? std::nullopt : exponent.find<double>(Key::value);
}

Expr as_operand(Column beside, Expr operation) {
  return operation.is(Kind::view) ? operation : beside.add_beside(operation).view();
}

Expr product(Expr a, Expr b) { return Expr::binary(Kind::multiply, a.clone(), b.clone()); }

/// From the highest bit of the exponent down: square, and multiply by the base if the bit is set.
Expr by_squaring(Column column, Expr base, unsigned exponent) {
  Expr result = base;
  for (unsigned bit = std::bit_floor(exponent) / 2; bit != 0; bit /= 2) {
    const Expr root = as_operand(column, result);
    result = (exponent & bit) != 0 ? product(product(root, root), base) : product(root, root);
  }
  return result;
}

void run(Plan plan) {
  for (const Expr power : plan.expressions(Kind::power)) {
    const Column column = Column::of(power);
    const Type type = power.shape().type;
    const std::optional<double> exponent = number_in(power.right(), type);
    if (!exponent || !column.is(Kind::column) || *exponent != std::floor(*exponent)) continue;
    if (*exponent < 1 || *exponent > highest_exponent(type)) {
      remark(power, "it stays a power, because the exponent of a {} must be from 1 to {}", name_of(type),
             highest_exponent(type));
      continue;
    }
    Expr base = power.left().clone();
    if (base.shape().type != type) base = Expr::unary(Kind::convert, base).set(Key::type, type).as<Expr>();
    const Expr products = by_squaring(column, as_operand(column, base), static_cast<unsigned>(*exponent));
    remark(power, "it is computed by multiplying");
    power.replace_with(is_exact(type) ? products : Expr::unary(Kind::finite, products));
  }
}

} // namespace

RQL_PASS(.name = "expandWholePowers", .summary = "Computes small whole powers as products.",
         .needs = {rql::property::columns}, .run = run, .level = 3, .inexact = true, .tolerance = 1e-14)
