#include "core/engine/operations/totals.hpp"

#include <cstring>

namespace rql::engine {
namespace {

/// A row with no value divides by zero, and is NULL anyway.
template <class T>
void divide_floating(Block& block, Counts counts) {
  const std::size_t divisors = counts.each == nullptr ? 1 : block.count;
  T* const sums = block.workspace.scratch<T>(block.count);
  T* const by = block.workspace.scratch<T>(divisors);
  std::copy_n(block.out.values<T>(), block.count, sums);
  block.kernels().widen(Type::integer, type_of<T>, counts.each == nullptr ? &counts.all : counts.each, by, divisors);
  block.kernels().arithmetic(Kind::divide, type_of<T>, sums, by, divisors == 1, block.out.values(), block.count);
}

/// The division costs nothing: the count joins the denominator.
void divide_exact(Block& block, Counts counts, std::int32_t denominator, const std::uint8_t* mask) {
  if (counts.each == nullptr) return block.out.share_denominator(denominator * counts.all);
  std::int32_t* const denominators = block.out.denominators();
  block.kernels().arithmetic(Kind::multiply, Type::integer, counts.each, &denominator, true, denominators, block.count);
  if (std::memchr(mask, 0, block.count) != nullptr) std::replace(denominators, denominators + block.count, 0, 1);
}

} // namespace

void finish_sums(Block& block, Aggregate aggregate, Counts counts, std::int32_t denominator, const std::uint8_t* fits) {
  std::uint8_t* const mask = counts.each != nullptr || fits != nullptr ? block.out.valid() : nullptr;
  if (counts.each != nullptr) {
    auto* const zeros = block.workspace.scratch<std::int32_t>(block.count);
    std::memset(zeros, 0, block.count * sizeof *zeros);
    block.kernels().compare(Kind::not_equal, Type::integer, counts.each, zeros, mask, block.count);
    if (fits != nullptr) block.kernels().intersect(mask, fits, block.count);
  } else if (fits != nullptr) {
    std::copy_n(fits, block.count, mask);
  }

  block.out.share_denominator(denominator);
  if (aggregate != Aggregate::avg) return;
  switch (block.out.type()) {
  case Type::float32: return divide_floating<float>(block, counts);
  case Type::float64: return divide_floating<double>(block, counts);
  default: return divide_exact(block, counts, denominator, mask);
  }
}

} // namespace rql::engine
