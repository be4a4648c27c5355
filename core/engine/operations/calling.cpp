#include "core/engine/operations/calling.hpp"

namespace rql::engine {

std::span<const RqlColumn> arguments_in(Batch& batch, const Column& column, std::size_t row, std::size_t count) {
  const std::span arguments(batch.workspace.scratch<RqlColumn>(batch.operands.size()), batch.operands.size());
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const Slice& whole = batch.operands[position];
    const Type type = column.operands[position].shape.type;
    arguments[position] = {whole.as<std::byte>() + row * lane_bytes(type),
                           whole.valid != nullptr ? whole.valid + row : nullptr,
                           whole.denominators != nullptr ? whole.denominators + row : nullptr, whole.denominator};
    if (type != Type::string) continue;
    auto* const texts = batch.workspace.scratch<RqlText>(count);
    std::ranges::transform(std::span(whole.as<std::string>() + row, count), texts,
                           [](const std::string& text) { return RqlText{text.data(), text.size()}; });
    arguments[position].values = texts;
  }
  return arguments;
}

void fill_batch(Batch& batch, host::Kernel& kernel, const host::Kernel::Rows& rows,
                std::span<const RqlColumn> arguments) {
  const Type type = batch.out.type();
  RqlText* const texts = type == Type::string ? batch.workspace.scratch<RqlText>(batch.count) : nullptr;
  std::int32_t* const denominators = type == Type::rational ? batch.out.denominators() : nullptr;
  const host::Kernel::Results results{texts != nullptr ? texts : batch.out.values(), batch.out.valid(), denominators};
  if (!kernel.call(rows, arguments, results)) batch.out.drop_valid();

  if (texts != nullptr)
    for (std::size_t row = 0; row < batch.count; ++row)
      batch.out.values<std::string>()[row].assign(texts[row].data, texts[row].size);
  // Rounding gives n/1 in every row, and what follows is much quicker for knowing it.
  if (denominators != nullptr && std::equal(denominators + 1, denominators + batch.count, denominators))
    batch.out.share_denominator(denominators[0]);
}

} // namespace rql::engine
