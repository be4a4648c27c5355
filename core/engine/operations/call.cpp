// Calls a function's kernel, once for each block.
#include "core/engine/operations/operation.hpp"
#include "core/host/kernel.hpp"

namespace rql::engine {
namespace {

class Call final : public Operation {
public:
  Call(const recipe::Call& recipe, const Column& column)
      : kernel_(*recipe.function, *recipe.overload), column_(column) {}

  void run(Block& block) override {
    arguments_.assign(block.operands.begin(), block.operands.end());
    for (std::size_t position = 0; position < arguments_.size(); ++position)
      if (column_.operands[position].shape.type == Type::string)
        arguments_[position].values = texts_of(block, block.operands[position]);

    const Type type = column_.shape.type;
    RqlText* const texts = type == Type::string ? block.workspace.scratch<RqlText>(block.count) : nullptr;
    std::int32_t* const denominators = type == Type::rational ? block.out.denominators() : nullptr;
    const host::Kernel::Results results{texts != nullptr ? texts : block.out.values(), block.out.valid(), denominators};
    if (!kernel_.call(block.count, arguments_, results)) block.out.drop_valid();

    if (texts != nullptr)
      for (std::size_t row = 0; row < block.count; ++row)
        block.out.values<std::string>()[row].assign(texts[row].data, texts[row].size);
    // Rounding gives n/1 in every row, and what follows is much quicker for knowing it.
    if (denominators != nullptr && std::equal(denominators + 1, denominators + block.count, denominators))
      block.out.share_denominator(denominators[0]);
  }

private:
  static const RqlText* texts_of(Block& block, const Slice& strings) {
    auto* const texts = block.workspace.scratch<RqlText>(block.count);
    std::transform(strings.as<std::string>(), strings.as<std::string>() + block.count, texts,
                   [](const std::string& text) { return RqlText{text.data(), text.size()}; });
    return texts;
  }

  host::Kernel kernel_;
  const Column& column_;
  std::vector<RqlColumn> arguments_;
};

} // namespace

OperationPointer make_operation(const recipe::Call& recipe, const Column& column) {
  return std::make_unique<Call>(recipe, column);
}

} // namespace rql::engine
