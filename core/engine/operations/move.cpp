// The operations that change a rate or a width. They only move values, with their masks and denominators.
#include <cstring>

#include "core/engine/operations/grid.hpp"
#include "core/engine/operations/operation.hpp"

namespace rql::engine {
namespace {

/// Runs `Map::move` on each array of a column. It takes a function from an operand's position and size to its array.
template <class Map>
class Move final : public Operation {
public:
  Move(Map map, Type type) : map_(map), type_(type) {}

  void run(Batch& batch) override {
    with_lane_type(type_, [&]<class T>(T* /*tag*/) {
      map_.move(batch, batch.out.values<T>(),
                [&](std::size_t operand, std::size_t) { return batch.operands[operand].as<T>(); });
    });
    Workspace& workspace = batch.workspace;
    if (batch.any_nulls())
      map_.move(batch, batch.out.valid(), [&](std::size_t operand, std::size_t size) {
        return workspace.mask_of(batch.operands[operand], size);
      });
    if (type_ != Type::rational) return;
    if (const std::int32_t shared = batch.shared_denominator(); shared != 0) {
      batch.out.share_denominator(shared);
      return;
    }
    map_.move(batch, batch.out.denominators(), [&](std::size_t operand, std::size_t size) {
      return workspace.denominators_of(batch.operands[operand], size);
    });
  }

private:
  Map map_;
  Type type_;
};

struct Resampling {
  Reach reach;
  std::size_t width;

  template <class T>
  void move(Batch& batch, T* out, auto operand) const {
    const T* const in = operand(0, reach.of(batch.range).size() * width);
    if constexpr (std::is_arithmetic_v<T>)
      if (reach.ratio.result == 1 && width == 1)
        return batch.kernels().gather(sizeof(T), in, reach.ratio.operand * sizeof(T), out, batch.count);
    const std::uint32_t* const steps = batch.workspace.steps(reach.ratio, reach.newest_phase, batch.range);
    const std::uint32_t start = steps[0];
    const std::size_t rows = batch.range.size();
    if (width == 1)
      for (std::size_t row = 0; row < rows; ++row) out[row] = in[steps[row] - start];
    else
      for (std::size_t row = 0; row < rows; ++row)
        std::copy_n(in + (steps[row] - start) * width, width, out + row * width);
  }
};

struct Interleaving {
  Ratio left;
  std::size_t width;

  template <class T>
  void move(Batch& batch, T* out, auto operand) const {
    const std::uint32_t* const steps = batch.workspace.steps(left, 0, batch.range);
    const std::size_t count = batch.range.size();
    const std::uint32_t start = steps[0];
    const std::size_t from_left = steps[count] - start;
    const T* const a = operand(0, from_left * width);
    const T* const b = operand(1, (count - from_left) * width);
    const auto source = [&](std::size_t row, std::size_t slots) {
      const std::size_t taken = steps[row] - start;
      return steps[row + 1] != steps[row] ? a + taken * slots : b + (row - taken) * slots;
    };
    if (from_left == 0 || from_left == count)
      std::copy_n(from_left == 0 ? b : a, batch.count, out);
    else if (width > 1)
      for (std::size_t row = 0; row < count; ++row) std::copy_n(source(row, width), width, out + row * width);
    else if (sizeof(T) == 4)
      batch.kernels().interleave(a, b, steps, out, count);
    else
      for (std::size_t row = 0; row < count; ++row) out[row] = *source(row, 1);
  }
};

struct Flattening {
  std::size_t width;

  template <class T>
  void move(Batch& batch, T* out, auto operand) const {
    const std::size_t phase = batch.range.first % width;
    const std::size_t records = (phase + batch.count + width - 1) / width;
    if (batch.operands.size() == 1) return void(std::copy_n(operand(0, records * width) + phase, batch.count, out));
    for (std::size_t first = 0; first < std::min(width, batch.count); ++first) {
      const T* const in = operand((phase + first) % width, records) + (phase + first) / width;
      const std::size_t count = (batch.count - first + width - 1) / width;
      for (std::size_t row = 0; row < count; ++row) out[first + row * width] = in[row];
    }
  }
};

struct Picking {
  std::size_t first, width, operand_width;

  template <class T>
  void move(Batch& batch, T* out, auto operand) const {
    const std::size_t rows = batch.range.size();
    copy_grid(operand(0, rows * operand_width) + first, {operand_width, 1}, out, {width, 1}, rows, width);
  }
};

struct Stacking {
  std::span<const View> parts;
  std::size_t width;

  template <class T>
  void move(Batch& batch, T* out, auto operand) const {
    const std::size_t rows = batch.range.size();
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const auto slots = static_cast<std::size_t>(parts[part].width);
      copy_grid(operand(part, rows * slots), {slots, 1}, out, {width, 1}, rows, slots);
      out += slots;
    }
  }
};

struct Spreading {
  std::size_t width;

  template <class T>
  void move(Batch& batch, T* out, auto operand) const {
    const std::size_t rows = batch.range.size();
    const T* const in = operand(0, rows);
    for (std::size_t row = 0; row < rows; ++row) std::fill_n(out + row * width, width, in[row]);
  }
};

class Padding final : public Operation {
public:
  explicit Padding(const recipe::Pad& recipe) : recipe_(recipe) {}

  void run(Batch& batch) override {
    const Range read{batch.range.first + recipe_.shift, batch.range.end + recipe_.shift};
    const Range there = batch.existing(read, recipe_.bounds);
    const std::size_t before = (there.first - read.first) * batch.out.width();
    const std::size_t count = there.size() * batch.out.width();
    const auto place = [&]<class T>(const T* in, T* out, const T& filler) {
      std::fill(std::copy_n(in, count, std::fill_n(out, before, filler)), out + batch.count, filler);
    };

    const Slice& operand = batch.operands[0];
    with_lane_type(batch.out.type(), [&]<class T>(T* /*tag*/) { place(operand.as<T>(), batch.out.values<T>(), T{}); });
    if (count < batch.count || operand.valid != nullptr)
      place(batch.workspace.mask_of(operand, count), batch.out.valid(), std::uint8_t{0});
    if (batch.out.type() != Type::rational) return;
    if (operand.denominators == nullptr)
      batch.out.share_denominator(operand.denominator);
    else
      place(operand.denominators, batch.out.denominators(), std::int32_t{1});
  }

private:
  recipe::Pad recipe_;
};

template <class Map>
OperationPointer make_move(Map map, const Column& column) {
  return std::make_unique<Move<Map>>(map, column.shape.type);
}

std::size_t slots_in(const auto& column_or_view) { return static_cast<std::size_t>(column_or_view.width); }

} // namespace

OperationPointer make_operation(const recipe::Resample& /*recipe*/, const Column& column) {
  return make_move(Resampling{column.reach(0), slots_in(column)}, column);
}

OperationPointer make_operation(const recipe::Interleave& recipe, const Column& column) {
  return make_move(Interleaving{recipe.left, slots_in(column)}, column);
}

OperationPointer make_operation(const recipe::Flatten& /*recipe*/, const Column& column) {
  return make_move(Flattening{column.operands.size() * slots_in(column.operands[0])}, column);
}

OperationPointer make_operation(const recipe::Pad& recipe, const Column& /*column*/) {
  return std::make_unique<Padding>(recipe);
}

OperationPointer make_operation(const recipe::Pick& recipe, const Column& column) {
  return make_move(Picking{static_cast<std::size_t>(recipe.slot), slots_in(column), slots_in(column.operands[0])},
                   column);
}

OperationPointer make_operation(const recipe::Stack& /*recipe*/, const Column& column) {
  return make_move(Stacking{column.operands, slots_in(column)}, column);
}

OperationPointer make_operation(const recipe::Spread& /*recipe*/, const Column& column) {
  return make_move(Spreading{slots_in(column)}, column);
}

} // namespace rql::engine
