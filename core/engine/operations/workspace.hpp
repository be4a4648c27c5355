// What the operations of one Evaluator share.
#pragma once

#include <map>
#include <tuple>

#include "core/engine/buffer.hpp"
#include "core/engine/reach.hpp"
#include "core/engine/record_supplier.hpp"
#include "core/engine/simd/kernels.hpp"

namespace rql::engine {

class Workspace {
public:
  Workspace(const Kernels& chosen, RecordSupplier& records) : kernels(chosen), supplier(records) {}

  const Kernels& kernels;
  RecordSupplier& supplier;
  Budget budget;

  /// Room that lasts until the operation in hand is done with its batch.
  template <class T>
  T* scratch(std::size_t count) {
    if (scratch_used_ == scratch_.size()) scratch_.emplace_back();
    return scratch_[scratch_used_++].reserve<T>(count, budget);
  }
  template <class T>
  T* scratch(std::size_t count, T value) {
    T* const room = scratch<T>(count);
    std::fill_n(room, count, value);
    return room;
  }
  void release_scratch() { scratch_used_ = 0; }

  /// A slice's mask or denominators, spelt out if it has none.
  const std::uint8_t* mask_of(const Slice& slice, std::size_t count);
  const std::int32_t* denominators_of(const Slice& slice, std::size_t count) {
    return slice.denominators != nullptr ? slice.denominators : scratch(count, slice.denominator);
  }

  /// One entry for each index of the range and one more. They rise as (n * operand + phase) / result does, modulo 2^32.
  const std::uint32_t* steps(Ratio ratio, std::int64_t phase, Range range);

private:
  struct Pattern {
    Bytes steps;
    std::size_t size = 0;
  };

  std::vector<Bytes> scratch_;
  std::size_t scratch_used_ = 0;
  /// Ever longer rows of ones. The shorter stay, because the batch in hand may still be using one.
  std::vector<std::vector<std::uint8_t>> ones_;
  std::map<std::tuple<std::int64_t, std::int64_t, std::int64_t>, Pattern> patterns_;
};

} // namespace rql::engine
