// Takes slots out of a source's records.
#pragma once

#include "core/engine/operations/operation.hpp"
#include "core/engine/record_supplier.hpp"

namespace rql::engine {

/// A block of a Load, and how far it has been filled.
struct Loading {
  const recipe::Load& place;
  Shape shape;
  Block block;
  std::int64_t next = block.range.first;
  std::uint8_t* mask = nullptr;
};

/// Fills blocks of one source's slots together, so that each record is read once and is still in cache for every slot.
void load(RecordSupplier& input, std::span<Loading> loadings);

} // namespace rql::engine
