#include "core/value/columns.hpp"

namespace rql::value {

std::vector<SlotGroup> slot_groups(const Schema& schema) {
  const auto all_slots = static_cast<std::int64_t>(slot_count(schema));
  const auto all_bytes = static_cast<std::int64_t>(record_bytes(schema));
  std::vector<SlotGroup> groups;
  std::int64_t slot = 0;
  std::int64_t byte = 0;
  for (const Field& field : schema) {
    if (groups.empty() || groups.back().shape != field.shape)
      groups.push_back({field.shape, slot, 0, byte, all_slots, all_bytes});
    groups.back().slots += field.count;
    slot += field.count;
    byte += field.count * field.shape.bytes();
  }
  return groups;
}

bool Matrix::has_null(std::int64_t records) const {
  if (marks.data == nullptr) return false;
  // The slots of a wide column share one mark.
  const std::int64_t distinct = marks.slot_stride == 0 ? 1 : slots;
  if (marks.is_one_piece(distinct, 1) && !marks_nulls) return std::memchr(marks.data, 0, records * distinct) != nullptr;
  for (std::int64_t record = 0; record < records; ++record)
    for (std::int64_t slot = 0; slot < distinct; ++slot)
      if (is_null(record, slot)) return true;
  return false;
}

} // namespace rql::value
