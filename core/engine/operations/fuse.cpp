// Fused floating arithmetic. The kernel computes every value, and this finds those that are NULL, if it has seen any.
#include <cmath>

#include "core/engine/operations/operation.hpp"

namespace rql::engine {
namespace {

template <class T>
class Fused final : public Operation {
public:
  explicit Fused(const recipe::Fuse& recipe) : program_(recipe.program) {}

  void run(Batch& batch) override {
    auto* const operands = batch.workspace.scratch<const void*>(batch.operands.size());
    std::ranges::transform(batch.operands, operands, &Slice::values);
    if (batch.kernels().fused(type_of<T>, program_, operands, batch.out.values(), batch.count))
      return batch.inherit_nulls();
    // Whatever is NULL has divided by zero or is not finite, but a later step may have hidden that.
    std::uint8_t* const mask = batch.inherited_mask();
    for (std::size_t value = 0; value < batch.count; ++value)
      if (mask[value] != 0 && is_null(batch, value)) mask[value] = 0;
  }

private:
  bool is_null(const Batch& batch, std::size_t value) {
    T temporaries[Instruction::most_temporaries] = {};
    T sum = 0;
    bool reads_finite = true;
    for (const auto& [code, from, number, constant] : program_) {
      using Source = Instruction::Source;
      const T source = from == Source::operand     ? static_cast<const T*>(batch.operands[number].values)[value]
                       : from == Source::temporary ? temporaries[number]
                                                   : static_cast<T>(constant);
      reads_finite &= from != Source::operand || std::isfinite(source);
      if ((code == Instruction::divide && source == 0) || (code == Instruction::divide_into && sum == 0)) return true;
      switch (code) {
      case Instruction::fetch: sum = source; break;
      case Instruction::add: sum += source; break;
      case Instruction::subtract: sum -= source; break;
      case Instruction::subtract_from: sum = source - sum; break;
      case Instruction::multiply: sum *= source; break;
      case Instruction::divide: sum /= source; break;
      case Instruction::divide_into: sum = source / sum; break;
      case Instruction::keep: temporaries[number] = sum; break;
      case Instruction::finite:
        if (std::isfinite(sum)) break;
        overflowed |= reads_finite;
        return true;
      }
    }
    return false;
  }

  std::span<const Instruction> program_;
};

} // namespace

OperationPointer make_operation(const recipe::Fuse& recipe, const Column& column) {
  if (column.shape.type == Type::float32) return std::make_unique<Fused<float>>(recipe);
  return std::make_unique<Fused<double>>(recipe);
}

} // namespace rql::engine
