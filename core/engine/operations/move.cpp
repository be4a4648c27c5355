// The operations that change a rate. They only move values, with their masks and denominators.
#include <cstring>

#include "core/engine/operations/operation.hpp"

namespace rql::engine {
namespace {

/// Runs `Map::move` on each array of a column. It takes a function from an operand's position and size to its array.
template <class Map>
class Move final : public Operation {
public:
  Move(Map map, Type type) : map_(map), type_(type) {}

  void run(Block& block) override {
    switch (lane_bytes(type_)) {
    case 1: move_values<std::uint8_t>(block); break;
    case 4: move_values<std::uint32_t>(block); break;
    case 8: move_values<double>(block); break;
    default: move_values<std::string>(block);
    }
    Workspace& workspace = block.workspace;
    if (block.any_nulls())
      map_.move(block, block.out.valid(), [&](std::size_t operand, std::size_t size) {
        return workspace.mask_of(block.operands[operand], size);
      });
    if (type_ != Type::rational) return;
    if (const std::int32_t shared = block.shared_denominator(); shared != 0) {
      block.out.share_denominator(shared);
      return;
    }
    map_.move(block, block.out.denominators(), [&](std::size_t operand, std::size_t size) {
      return workspace.denominators_of(block.operands[operand], size);
    });
  }

private:
  template <class T>
  void move_values(Block& block) {
    map_.move(block, block.out.values<T>(),
              [&](std::size_t operand, std::size_t) { return block.operands[operand].as<T>(); });
  }

  Map map_;
  Type type_;
};

struct Resampling {
  Reach reach;

  template <class T>
  void move(Block& block, T* out, auto operand) const {
    const T* const in = operand(0, reach.of(block.range).size());
    if constexpr (std::is_arithmetic_v<T>)
      if (reach.ratio.result == 1)
        return block.kernels().gather(sizeof(T), in, reach.ratio.operand * sizeof(T), out, block.count);
    const std::uint32_t* const steps = block.workspace.steps(reach.ratio, reach.newest_phase, block.range);
    const std::uint32_t start = steps[0];
    for (std::size_t row = 0, count = block.count; row < count; ++row) out[row] = in[steps[row] - start];
  }
};

struct Interleaving {
  Ratio left;

  template <class T>
  void move(Block& block, T* out, auto operand) const {
    const std::uint32_t* const steps = block.workspace.steps(left, 0, block.range);
    const std::size_t count = block.count;
    const std::uint32_t start = steps[0];
    const std::size_t from_left = steps[count] - start;
    const T* const a = operand(0, from_left);
    const T* const b = operand(1, count - from_left);
    if (from_left == 0 || from_left == count) {
      std::copy_n(from_left == 0 ? b : a, count, out);
    } else if constexpr (sizeof(T) == 4) {
      block.kernels().interleave(a, b, steps, out, count);
    } else {
      for (std::size_t row = 0; row < count; ++row) {
        const std::size_t taken = steps[row] - start;
        out[row] = *(steps[row + 1] != steps[row] ? a + taken : b + (row - taken));
      }
    }
  }
};

struct Flattening {
  template <class T>
  void move(Block& block, T* out, auto operand) const {
    const std::size_t width = block.operands.size();
    const std::size_t phase = block.range.first % width;
    const std::size_t records = (phase + block.count + width - 1) / width;
    for (std::size_t first = 0; first < std::min(width, block.count); ++first) {
      const T* const in = operand((phase + first) % width, records) + (phase + first) / width;
      const std::size_t count = (block.count - first + width - 1) / width;
      for (std::size_t row = 0; row < count; ++row) out[first + row * width] = in[row];
    }
  }
};

} // namespace

OperationPointer make_operation(const recipe::Resample& /*recipe*/, const Column& column) {
  return std::make_unique<Move<Resampling>>(Resampling{column.reach(0)}, column.shape.type);
}

OperationPointer make_operation(const recipe::Interleave& recipe, const Column& column) {
  return std::make_unique<Move<Interleaving>>(Interleaving{recipe.left}, column.shape.type);
}

OperationPointer make_operation(const recipe::Flatten& /*recipe*/, const Column& column) {
  return std::make_unique<Move<Flattening>>(Flattening{}, column.shape.type);
}

} // namespace rql::engine
