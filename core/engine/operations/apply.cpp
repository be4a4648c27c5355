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

  void run(Block& block) override {
    const void* const a = block.operands[0].values;
    const void* const b = block.operands[1].values;
    void* const out = block.out.values();
    if (block.kernels().arithmetic(recipe_.kind, type_, a, b, recipe_.by_constant, out, block.count))
      block.inherit_nulls();
    else
      overflowed |= block.kernels().checked(recipe_.kind, type_, a, b, out, block.inherited_mask(), block.count);
  }

private:
  recipe::Apply recipe_;
  Type type_;
};

class RationalArithmetic final : public Operation {
public:
  explicit RationalArithmetic(recipe::Apply recipe) : recipe_(recipe) {}

  void run(Block& block) override {
    if (on_numerators(block)) return block.inherit_nulls();
    switch (recipe_.kind) {
    case Kind::add: return on_fractions<value::add>(block);
    case Kind::subtract: return on_fractions<value::subtract>(block);
    case Kind::multiply: return on_fractions<value::multiply>(block);
    default: return on_fractions<value::divide>(block);
    }
  }

private:
  /// While each operand has one denominator and no term overflows, this is integer arithmetic.
  bool on_numerators(Block& block) const {
    const Slice& a = block.operands[0];
    const Slice& b = block.operands[1];
    if (recipe_.kind == Kind::divide || a.denominators != nullptr || b.denominators != nullptr) return false;
    const bool multiplies = recipe_.kind == Kind::multiply;
    const std::int64_t denominator = multiplies ? std::int64_t{a.denominator} * b.denominator
                                                : std::lcm<std::int64_t, std::int64_t>(a.denominator, b.denominator);
    if (!std::in_range<std::int32_t>(denominator)) return false;

    bool fits = true;
    const auto numerators = [&](const Slice& operand) -> const void* {
      const auto factor = static_cast<std::int32_t>(denominator / operand.denominator);
      if (multiplies || factor == 1) return operand.values;
      auto* const scaled = block.workspace.scratch<std::int32_t>(block.count);
      fits &=
          block.kernels().arithmetic(Kind::multiply, Type::integer, operand.values, &factor, true, scaled, block.count);
      return scaled;
    };
    const void* const left = numerators(a);
    const void* const right = numerators(b);
    block.out.share_denominator(static_cast<std::int32_t>(denominator));
    return fits && block.kernels().arithmetic(recipe_.kind, Type::integer, left, right, recipe_.by_constant,
                                              block.out.values(), block.count);
  }

  template <auto operate>
  void on_fractions(Block& block) {
    const Slice a = block.operands[0];
    const Slice b = block.operands[1];
    auto* const numerators = block.out.values<std::int32_t>();
    std::int32_t* const denominators = block.out.denominators();
    std::uint8_t* const mask = block.inherited_mask();
    for (std::size_t row = 0, count = block.count; row < count; ++row) {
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

  void run(Block& block) override {
    if (base_ == Type::float32) return floating<float>(block);
    if (base_ == Type::float64) return floating<double>(block);
    ScalarWriter writer(block.out);
    for (std::size_t row = 0; row < block.count; ++row) writer.write(row, one(block, row));
  }

private:
  value::Scalar one(const Block& block, std::size_t row) {
    const value::Scalar operands[] = {scalar_at(block.operands[0], base_, row),
                                      scalar_at(block.operands[1], exponent_, row)};
    value::Scalar result = value::apply(Kind::power, operands);
    overflowed |= is_overflow(Kind::power, operands, result);
    return result;
  }

  template <class T>
  void floating(Block& block) {
    const std::size_t count = block.count;
    T* const out = block.out.values<T>();
    if constexpr (std::is_same_v<T, double>) {
      block.kernels().power(block.operands[0].as<double>(), block.operands[1].as<double>(), out, count);
    } else {
      const auto widened = [&](const Slice& operand) {
        auto* const values = block.workspace.scratch<double>(count);
        block.kernels().widen(Type::float32, Type::float64, operand.values, values, count);
        return values;
      };
      auto* const powers = block.workspace.scratch<double>(count);
      block.kernels().power(widened(block.operands[0]), widened(block.operands[1]), powers, count);
      std::copy_n(powers, count, out);
    }
    std::uint8_t* const mask = block.inherited_mask();
    for (std::size_t row = 0; row < count; ++row)
      if (!std::isfinite(out[row])) mask[row] = value::is_null(one(block, row)) ? 0 : 1;
  }

  Type base_;
  Type exponent_;
};

class Concatenation final : public Operation {
public:
  void run(Block& block) override {
    const auto* const a = block.operands[0].as<std::string>();
    const auto* const b = block.operands[1].as<std::string>();
    for (std::size_t row = 0; row < block.count; ++row)
      block.out.values<std::string>()[row].assign(a[row]).append(b[row]);
    block.inherit_nulls();
  }
};

class Comparison final : public Operation {
public:
  Comparison(Kind kind, Type type) : kind_(kind), type_(type) {}

  void run(Block& block) override {
    const Slice a = block.operands[0];
    const Slice b = block.operands[1];
    block.inherit_nulls();
    if (type_ == Type::string)
      each_row(block, [&](std::size_t row) { return a.as<std::string>()[row] <=> b.as<std::string>()[row]; });
    else if (type_ == Type::rational && block.shared_denominator() == 0)
      each_row(block, [&](std::size_t row) {
        return value::cross(a.rational(row), b.rational(row)) <=> value::cross(b.rational(row), a.rational(row));
      });
    else
      block.kernels().compare(kind_, lane_type(type_), a.values, b.values, block.out.values<std::uint8_t>(),
                              block.count);
  }

private:
  void each_row(Block& block, auto order) const {
    const bool if_less = kind_ != Kind::equal;
    const bool if_equal = kind_ == Kind::equal || kind_ == Kind::less_equal;
    const bool if_greater = kind_ == Kind::not_equal;
    auto* const out = block.out.values<std::uint8_t>();
    for (std::size_t row = 0, count = block.count; row < count; ++row) {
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

  void run(Block& block) override {
    const Slice a = block.operands[0];
    const Slice b = block.operands[1];
    auto* const out = block.out.values<std::uint8_t>();
    std::copy_n(a.as<std::uint8_t>(), block.count, out);
    if (is_or_)
      block.kernels().unite(out, b.as<std::uint8_t>(), block.count);
    else
      block.kernels().intersect(out, b.as<std::uint8_t>(), block.count);
    if (!block.any_nulls()) return;

    // One side alone may decide.
    std::uint8_t* const mask = block.inherited_mask();
    auto* const decides = block.workspace.scratch<std::uint8_t>(block.count);
    for (const Slice& side : block.operands) {
      std::copy_n(side.as<std::uint8_t>(), block.count, decides);
      if (!is_or_) block.kernels().invert(decides, block.count);
      if (side.valid != nullptr) block.kernels().intersect(decides, side.valid, block.count);
      block.kernels().unite(mask, decides, block.count);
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
