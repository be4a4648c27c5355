// Takes slots out of a source's records.
#pragma once

#include "core/engine/operations/operation.hpp"
#include "core/engine/record_supplier.hpp"

namespace rql::engine {

/// A batch of a Load, and how far it has been filled.
struct Loading {
  const recipe::Load& place;
  Shape shape;
  Batch batch;
  std::int64_t next = batch.range.first;
  std::uint8_t* mask = nullptr;

  /// Adds the full batch to its column. Stored terms that are no fraction, such as the zeros under a NULL, become NULL.
  void commit() {
    std::int32_t* const denominators = shape.type == Type::rational ? batch.out.denominators() : nullptr;
    for (std::size_t at = 0; denominators != nullptr && at < batch.count; ++at) {
      if (denominators[at] > 0) continue;
      if (mask == nullptr) mask = batch.inherited_mask();
      mask[at] = 0;
      denominators[at] = 1;
    }
    batch.commit();
  }
};

/// Fills batches of one source's slots together, so that each record is read once and is still in cache for every slot.
void load(RecordSupplier& input, std::span<Loading> loadings);

} // namespace rql::engine
