// The binary operators.
#include <cmath>
#include <numeric>

#include "core/engine/operations/scalars.hpp"
#include "core/value/rational.hpp"
#include "core/value/typing.hpp"

namespace rql::engine {
namespace {

class Arithmetic final : public Operation {
public:
  Arithmetic(recipe::Apply recipe, Type type) : recipe_(recipe), type_(type) {}

  void run(Batch& batch) override {
    const void* const a = batch.operands[0].values;
    const void* const b = batch.operands[1].values;
    void* const out = batch.out.values();
    if (batch.kernels().arithmetic(recipe_.kind, type_, a, b, recipe_.by_constant, out, batch.count))
      batch.inherit_nulls();
    else
      overflowed |= batch.kernels().checked(recipe_.kind, type_, a, b, out, batch.inherited_mask(), batch.count);
  }

private:
  recipe::Apply recipe_;
  Type type_;
};

class RationalArithmetic final : public Operation {
public:
  explicit RationalArithmetic(recipe::Apply recipe) : recipe_(recipe) {}

  void run(Batch& batch) override {
    if (on_numerators(batch)) return batch.inherit_nulls();
    switch (recipe_.kind) {
    case Kind::add: return on_fractions<value::add>(batch);
    case Kind::subtract: return on_fractions<value::subtract>(batch);
    case Kind::multiply: return on_fractions<value::multiply>(batch);
    default: return on_fractions<value::divide>(batch);
    }
  }

private:
  /// While each operand has one denominator and no term overflows, this is integer arithmetic.
  bool on_numerators(Batch& batch) const {
    const Slice& a = batch.operands[0];
    const Slice& b = batch.operands[1];
    if (recipe_.kind == Kind::divide || a.denominators != nullptr || b.denominators != nullptr) return false;
    const bool multiplies = recipe_.kind == Kind::multiply;
    const std::int64_t denominator = multiplies ? std::int64_t{a.denominator} * b.denominator
                                                : std::lcm<std::int64_t, std::int64_t>(a.denominator, b.denominator);
    if (!std::in_range<std::int32_t>(denominator)) return false;

    bool fits = true;
    const auto numerators = [&](const Slice& operand) -> const void* {
      const auto factor = static_cast<std::int32_t>(denominator / operand.denominator);
      if (multiplies || factor == 1) return operand.values;
      auto* const scaled = batch.workspace.scratch<std::int32_t>(batch.count);
      fits &=
          batch.kernels().arithmetic(Kind::multiply, Type::integer, operand.values, &factor, true, scaled, batch.count);
      return scaled;
    };
    const void* const left = numerators(a);
    const void* const right = numerators(b);
    batch.out.share_denominator(static_cast<std::int32_t>(denominator));
    return fits && batch.kernels().arithmetic(recipe_.kind, Type::integer, left, right, recipe_.by_constant,
                                              batch.out.values(), batch.count);
  }

  template <auto operate>
  void on_fractions(Batch& batch) {
    const Slice a = batch.operands[0];
    const Slice b = batch.operands[1];
    auto* const numerators = batch.out.values<std::int32_t>();
    std::int32_t* const denominators = batch.out.denominators();
    std::uint8_t* const mask = batch.inherited_mask();
    for (std::size_t row = 0, count = batch.count; row < count; ++row) {
      const std::optional<Rational> result = operate(a.rational(row), b.rational(row));
      numerators[row] = result.value_or(Rational{}).numerator;
      denominators[row] = result.value_or(Rational{}).denominator;
      if (result) continue;
      overflowed |= mask[row] != 0 && b.rational(row).numerator != 0;
      mask[row] = 0;
    }
  }

  recipe::Apply recipe_;
};

/// Its operands may differ in type.
class Power final : public Operation {
public:
  explicit Power(const Column& column)
      : base_(column.operands[0].shape.type), exponent_(column.operands[1].shape.type) {}

  void run(Batch& batch) override {
    if (base_ == Type::float32) return floating<float>(batch);
    if (base_ == Type::float64) return floating<double>(batch);
    ScalarWriter writer(batch.out);
    for (std::size_t row = 0; row < batch.count; ++row) writer.write(row, one(batch, row));
  }

private:
  value::Scalar one(const Batch& batch, std::size_t row) {
    const value::Scalar operands[] = {scalar_at(batch.operands[0], base_, row),
                                      scalar_at(batch.operands[1], exponent_, row)};
    value::Scalar result = value::apply(Kind::power, operands);
    overflowed |= is_overflow(Kind::power, operands, result);
    return result;
  }

  template <class T>
  void floating(Batch& batch) {
    const std::size_t count = batch.count;
    T* const out = batch.out.values<T>();
    if constexpr (std::is_same_v<T, double>) {
      batch.kernels().power(batch.operands[0].as<double>(), batch.operands[1].as<double>(), out, count);
    } else {
      const auto widened = [&](const Slice& operand) {
        auto* const values = batch.workspace.scratch<double>(count);
        batch.kernels().widen(Type::float32, Type::float64, operand.values, values, count);
        return values;
      };
      auto* const powers = batch.workspace.scratch<double>(count);
      batch.kernels().power(widened(batch.operands[0]), widened(batch.operands[1]), powers, count);
      std::copy_n(powers, count, out);
    }
    std::uint8_t* const mask = batch.inherited_mask();
    for (std::size_t row = 0; row < count; ++row)
      if (!std::isfinite(out[row])) mask[row] = value::is_null(one(batch, row)) ? 0 : 1;
  }

  Type base_;
  Type exponent_;
};

class Concatenation final : public Operation {
public:
  void run(Batch& batch) override {
    const auto* const a = batch.operands[0].as<std::string>();
    const auto* const b = batch.operands[1].as<std::string>();
    for (std::size_t row = 0; row < batch.count; ++row)
      batch.out.values<std::string>()[row].assign(a[row]).append(b[row]);
    batch.inherit_nulls();
  }
};

class Comparison final : public Operation {
public:
  Comparison(Kind kind, Type type) : kind_(kind), type_(type) {}

  void run(Batch& batch) override {
    const Slice a = batch.operands[0];
    const Slice b = batch.operands[1];
    batch.inherit_nulls();
    if (type_ == Type::string)
      each_row(batch, [&](std::size_t row) { return a.as<std::string>()[row] <=> b.as<std::string>()[row]; });
    else if (type_ == Type::rational && batch.shared_denominator() == 0)
      each_row(batch, [&](std::size_t row) {
        return value::cross(a.rational(row), b.rational(row)) <=> value::cross(b.rational(row), a.rational(row));
      });
    else
      batch.kernels().compare(kind_, lane_type(type_), a.values, b.values, batch.out.values<std::uint8_t>(),
                              batch.count);
  }

private:
  void each_row(Batch& batch, auto order) const {
    const bool if_less = kind_ != Kind::equal;
    const bool if_equal = kind_ == Kind::equal || kind_ == Kind::less_equal;
    const bool if_greater = kind_ == Kind::not_equal;
    auto* const out = batch.out.values<std::uint8_t>();
    for (std::size_t row = 0, count = batch.count; row < count; ++row) {
      const std::strong_ordering ordering = order(row);
      out[row] = (std::is_lt(ordering) && if_less) || (std::is_eq(ordering) && if_equal) ||
                         (std::is_gt(ordering) && if_greater)
                     ? 1
                     : 0;
    }
  }

  Kind kind_;
  Type type_;
};

class Logic final : public Operation {
public:
  explicit Logic(Kind kind) : is_or_(kind == Kind::logical_or) {}

  void run(Batch& batch) override {
    const Slice a = batch.operands[0];
    const Slice b = batch.operands[1];
    auto* const out = batch.out.values<std::uint8_t>();
    std::copy_n(a.as<std::uint8_t>(), batch.count, out);
    if (is_or_)
      batch.kernels().unite(out, b.as<std::uint8_t>(), batch.count);
    else
      batch.kernels().intersect(out, b.as<std::uint8_t>(), batch.count);
    if (!batch.any_nulls()) return;

    // One side alone may decide.
    std::uint8_t* const mask = batch.inherited_mask();
    auto* const decides = batch.workspace.scratch<std::uint8_t>(batch.count);
    for (const Slice& side : batch.operands) {
      std::copy_n(side.as<std::uint8_t>(), batch.count, decides);
      if (!is_or_) batch.kernels().invert(decides, batch.count);
      if (side.valid != nullptr) batch.kernels().intersect(decides, side.valid, batch.count);
      batch.kernels().unite(mask, decides, batch.count);
    }
  }

private:
  bool is_or_;
};

} // namespace

OperationPointer make_operation(const recipe::Apply& recipe, const Column& column) {
  const Type type = column.operands[0].shape.type;
  if (value::is_comparison(recipe.kind)) return std::make_unique<Comparison>(recipe.kind, type);
  if (!value::is_arithmetic(recipe.kind)) return std::make_unique<Logic>(recipe.kind);
  if (recipe.kind == Kind::power) return std::make_unique<Power>(column);
  if (type == Type::string) return std::make_unique<Concatenation>();
  if (type == Type::rational) return std::make_unique<RationalArithmetic>(recipe);
  return std::make_unique<Arithmetic>(recipe, type);
}

} // namespace rql::engine
