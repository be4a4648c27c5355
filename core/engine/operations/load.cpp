// Takes one slot out of a source's records.
#include <cstring>

#include "core/engine/operations/operation.hpp"

namespace rql::engine {
namespace {

class Load final : public Operation {
public:
  Load(const recipe::Load& place, Shape shape) : place_(place), shape_(shape) {}

  void run(Block& block) override {
    std::uint8_t* mask = nullptr;
    for (std::size_t row = 0; row < block.count;) {
      const std::int64_t index = block.range.first + static_cast<std::int64_t>(row);
      const value::Records records = block.workspace.read(place_.source, {index, block.range.end});
      const std::int64_t skipped = index - records.first;
      const std::size_t count = std::min(block.count - row, records.count - skipped);
      copy(records.bytes + skipped * place_.record_bytes + place_.byte, block, row, count);
      if (records.valid != nullptr) {
        if (mask == nullptr) mask = block.inherited_mask();
        block.kernels().gather(1, records.valid + skipped * place_.slots + place_.slot, place_.slots, mask + row,
                               count);
      }
      row += count;
    }
  }

private:
  void copy(const std::byte* slot, Block& block, std::size_t row, std::size_t count) const {
    if (shape_.type != Type::string) {
      const std::size_t lane = lane_bytes(shape_.type);
      block.kernels().gather(lane, slot, place_.record_bytes, block.out.values<std::byte>() + row * lane, count);
      return;
    }
    for (std::string& text : std::span(block.out.values<std::string>() + row, count)) {
      const auto* const padded = reinterpret_cast<const char*>(slot);
      text.assign(padded, strnlen(padded, shape_.length));
      slot += place_.record_bytes;
    }
  }

  recipe::Load place_;
  Shape shape_;
};

} // namespace

OperationPointer make_operation(const recipe::Load& recipe, const Column& column) {
  return std::make_unique<Load>(recipe, column.shape);
}

} // namespace rql::engine
