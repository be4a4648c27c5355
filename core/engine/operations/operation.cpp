#include "core/engine/operations/operation.hpp"

#include <cassert>
#include <cstring>

namespace rql::engine {
namespace {

[[maybe_unused]] bool ends_with_fractions(const Buffer& buffer, std::size_t count) {
  const std::int64_t end = buffer.held().end;
  const Slice rows = buffer.slice({end - static_cast<std::int64_t>(count / buffer.width()), end});
  for (std::size_t at = 0; at < count; ++at)
    if (rows.rational(at).denominator <= 0) return false;
  return true;
}

} // namespace

std::int32_t Batch::shared_denominator() const {
  const std::int32_t first = operands.front().denominator;
  const auto shares = [&](const Slice& operand) {
    return operand.denominators == nullptr && operand.denominator == first;
  };
  return std::ranges::all_of(operands, shares) ? first : 0;
}

std::uint8_t* Batch::inherited_mask() {
  std::uint8_t* const mask = out.valid();
  std::memset(mask, 1, count);
  for (const Slice& operand : operands)
    if (operand.valid != nullptr) kernels().intersect(mask, operand.valid, count);
  return mask;
}

void Batch::commit() {
  if (const std::uint8_t* const mask = out.nulls()) {
    if (out.type() == Type::string) {
      for (std::size_t row = 0; row < count; ++row)
        if (mask[row] == 0) out.values<std::string>()[row].clear();
    } else {
      kernels().zero_nulls(lane_bytes(out.type()), out.values(), mask, count);
    }
  }
  out.commit();
  assert(out.type() != Type::rational || ends_with_fractions(out, count));
}

} // namespace rql::engine
