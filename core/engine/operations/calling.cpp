#include "core/engine/operations/calling.hpp"

namespace rql::engine {

std::span<const RqlColumn> arguments_in(Block& block, const Column& column, std::size_t row, std::size_t count) {
  const std::span arguments(block.workspace.scratch<RqlColumn>(block.operands.size()), block.operands.size());
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const Slice& whole = block.operands[position];
    const Type type = column.operands[position].shape.type;
    arguments[position] = {whole.as<std::byte>() + row * lane_bytes(type),
                           whole.valid != nullptr ? whole.valid + row : nullptr,
                           whole.denominators != nullptr ? whole.denominators + row : nullptr, whole.denominator};
    if (type != Type::string) continue;
    auto* const texts = block.workspace.scratch<RqlText>(count);
    std::ranges::transform(std::span(whole.as<std::string>() + row, count), texts,
                           [](const std::string& text) { return RqlText{text.data(), text.size()}; });
    arguments[position].values = texts;
  }
  return arguments;
}

void fill_block(Block& block, host::Kernel& kernel, const host::Kernel::Rows& rows,
                std::span<const RqlColumn> arguments) {
  const Type type = block.out.type();
  RqlText* const texts = type == Type::string ? block.workspace.scratch<RqlText>(block.count) : nullptr;
  std::int32_t* const denominators = type == Type::rational ? block.out.denominators() : nullptr;
  const host::Kernel::Results results{texts != nullptr ? texts : block.out.values(), block.out.valid(), denominators};
  if (!kernel.call(rows, arguments, results)) block.out.drop_valid();

  if (texts != nullptr)
    for (std::size_t row = 0; row < block.count; ++row)
      block.out.values<std::string>()[row].assign(texts[row].data, texts[row].size);
  // Rounding gives n/1 in every row, and what follows is much quicker for knowing it.
  if (denominators != nullptr && std::equal(denominators + 1, denominators + block.count, denominators))
    block.out.share_denominator(denominators[0]);
}

} // namespace rql::engine
