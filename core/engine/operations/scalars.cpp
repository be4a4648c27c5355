#include "core/engine/operations/scalars.hpp"

#include <cmath>
#include <cstring>

#include "core/value/typing.hpp"

namespace rql::engine {
namespace {

class Constant final : public Operation {
public:
  explicit Constant(const recipe::Constant& recipe) : row_(recipe.row) {}

  void run(Batch& batch) override {
    if (row_.size() == 1) return fill(batch, row_[0]);
    ScalarWriter writer(batch.out);
    for (std::size_t value = 0; value < batch.count; ++value) writer.write(value, row_[value % row_.size()]);
  }

private:
  static void fill(Batch& batch, const value::Scalar& value) {
    if (value::is_null(value)) std::memset(batch.out.valid(), 0, batch.count);
    std::visit(
        [&]<class T>(const T& held) {
          if constexpr (std::is_same_v<T, Rational>) {
            std::fill_n(batch.out.values<std::int32_t>(), batch.count, held.numerator);
            batch.out.share_denominator(held.denominator);
          } else if constexpr (!std::is_empty_v<T>) {
            std::fill_n(batch.out.values<T>(), batch.count, held);
          }
        },
        value);
  }

  std::span<const value::Scalar> row_;
};

} // namespace

OperationPointer make_operation(const recipe::Constant& recipe, const Column& /*column*/) {
  return std::make_unique<Constant>(recipe);
}

value::Scalar scalar_at(const Slice& slice, Type type, std::size_t row) {
  if (!slice.has(row)) return {};
  if (type == Type::string) return slice.as<std::string>()[row];
  if (type == Type::rational) return slice.rational(row);
  return value::load(slice.as<std::byte>() + row * lane_bytes(type), {type});
}

void ScalarWriter::write(std::size_t row, const value::Scalar& value) {
  valid_[row] = value::is_null(value) ? 0 : 1;
  if (denominators_ != nullptr) denominators_[row] = 1;
  std::visit(
      [&]<class T>(const T& held) {
        if constexpr (std::is_same_v<T, Rational>) {
          out_.values<std::int32_t>()[row] = held.numerator;
          denominators_[row] = held.denominator;
        } else if constexpr (!std::is_empty_v<T>) {
          out_.values<T>()[row] = held;
        }
      },
      value);
}

bool is_overflow(Kind kind, std::span<const value::Scalar> operands, const value::Scalar& result) {
  if (!value::is_null(result) || std::ranges::any_of(operands, value::is_null)) return false;
  if (kind == Kind::divide) return value::is_true(operands[1]);
  if (kind != Kind::power) return true;
  const double base = std::get<double>(value::convert(operands[0], {Type::float64}));
  const double exponent = std::get<double>(value::convert(operands[1], {Type::float64}));
  return base != 0 && std::isfinite(base) && std::isfinite(exponent) && !std::isnan(std::pow(base, exponent));
}

} // namespace rql::engine
