// Conversions between types, and the cutting of a STRING to its field's width.
#include <rql/convert.hpp>

#include "core/engine/operations/scalars.hpp"
#include "core/value/text.hpp"

namespace rql::engine {
namespace {

class Convert final : public Operation {
public:
  Convert(Type from, Shape to) : from_(from), to_(to) {}

  void run(Batch& batch) override {
    const Slice& in = batch.operands[0];
    const Type to = to_.type;
    const bool to_floating = to == Type::float32 || to == Type::float64;
    if (from_ == Type::string && to == Type::string)
      cut(batch);
    else if (from_ == Type::rational && to == Type::float64)
      divide<double>(batch);
    else if (from_ == Type::rational && to == Type::float32)
      divide<float>(batch);
    else if (from_ < to && (to_floating || (from_ == Type::byte && is_whole(to))))
      widen(batch);
    else if (from_ == Type::float64 && to == Type::uint)
      overflowed |= batch.kernels().to_uint(in.as<double>(), batch.out.values<std::uint32_t>(), batch.inherited_mask(),
                                            batch.count);
    else if (from_ == Type::integer && to == Type::byte)
      narrow<std::int32_t, std::uint8_t>(batch);
    else if (from_ == Type::integer && to == Type::uint)
      narrow<std::int32_t, std::uint32_t>(batch);
    else if (from_ == Type::uint && to == Type::rational)
      narrow<std::uint32_t, std::int32_t>(batch);
    else if (from_ == Type::rational && to == Type::integer)
      truncate(batch);
    else
      one_by_one(batch);
  }

private:
  void widen(Batch& batch) const {
    batch.kernels().widen(from_, to_.type, batch.operands[0].values, batch.out.values(), batch.count);
    batch.inherit_nulls();
  }

  void cut(Batch& batch) const {
    const auto* const in = batch.operands[0].as<std::string>();
    for (std::size_t row = 0; row < batch.count; ++row)
      batch.out.values<std::string>()[row] = value::stored_text(in[row], to_.length);
    batch.inherit_nulls();
  }

  template <class T>
  static void divide(Batch& batch) {
    const Kernels& kernels = batch.kernels();
    const Slice& in = batch.operands[0];
    const std::size_t count = batch.count;
    const std::size_t divisors = in.denominators == nullptr ? 1 : count;
    const std::int32_t* const denominators = in.denominators == nullptr ? &in.denominator : in.denominators;
    T* const out = batch.out.values<T>();
    batch.inherit_nulls();
    // While both terms are exact in T, their quotient is the same whether or not they are the lowest.
    constexpr std::uint32_t exact_in_float = 1 << 24;
    if (std::is_same_v<T, float> && std::max(kernels.survey(in.as<std::int32_t>(), count).magnitude,
                                             kernels.survey(denominators, divisors).magnitude) > exact_in_float) {
      for (std::size_t row = 0; row < count; ++row) out[row] = *rql::convert<T>(in.rational(row));
      return;
    }
    T* const above = batch.workspace.scratch<T>(count);
    T* const below = batch.workspace.scratch<T>(divisors);
    kernels.widen(Type::integer, type_of<T>, in.values, above, count);
    kernels.widen(Type::integer, type_of<T>, denominators, below, divisors);
    kernels.arithmetic(Kind::divide, type_of<T>, above, below, divisors == 1, out, count);
  }

  static void truncate(Batch& batch) {
    const Slice& in = batch.operands[0];
    auto* const out = batch.out.values<std::int32_t>();
    for (std::size_t row = 0; row < batch.count; ++row) {
      // No denominator should be 0, but only a checked build makes sure, and dividing by one would stop the process.
      const Rational terms = in.rational(row);
      out[row] = terms.denominator > 0 ? *rql::convert<std::int32_t>(terms) : 0;
    }
    batch.inherit_nulls();
  }

  template <class From, class To>
  void narrow(Batch& batch) {
    const From* const in = batch.operands[0].as<From>();
    To* const out = batch.out.values<To>();
    std::uint8_t* const mask = batch.inherited_mask();
    for (std::size_t row = 0, count = batch.count; row < count; ++row) {
      out[row] = static_cast<To>(in[row]);
      if (std::in_range<To>(in[row])) continue;
      mask[row] = 0;
      overflowed = true;
    }
  }

  /// Numbers to and from text.
  void one_by_one(Batch& batch) const {
    ScalarWriter writer(batch.out);
    for (std::size_t row = 0; row < batch.count; ++row)
      writer.write(row, value::convert(scalar_at(batch.operands[0], from_, row), to_));
  }

  Type from_;
  Shape to_;
};

} // namespace

OperationPointer make_operation(const recipe::Convert& /*recipe*/, const Column& column) {
  return std::make_unique<Convert>(column.operands[0].shape.type, column.shape);
}

} // namespace rql::engine
