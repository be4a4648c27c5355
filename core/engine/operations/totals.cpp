#include "core/engine/operations/totals.hpp"

#include <cstring>

namespace rql::engine {
namespace {

/// A row with no value divides by zero, and is NULL anyway.
template <class T>
void divide_floating(Batch& batch, Counts counts) {
  const std::size_t divisors = counts.each == nullptr ? 1 : batch.count;
  T* const sums = batch.workspace.scratch<T>(batch.count);
  T* const by = batch.workspace.scratch<T>(divisors);
  std::copy_n(batch.out.values<T>(), batch.count, sums);
  batch.kernels().widen(Type::integer, type_of<T>, counts.each == nullptr ? &counts.all : counts.each, by, divisors);
  batch.kernels().arithmetic(Kind::divide, type_of<T>, sums, by, divisors == 1, batch.out.values(), batch.count);
}

/// The division costs nothing: the count joins the denominator.
void divide_exact(Batch& batch, Counts counts, std::int32_t denominator, const std::uint8_t* mask) {
  if (counts.each == nullptr) return batch.out.share_denominator(denominator * counts.all);
  std::int32_t* const denominators = batch.out.denominators();
  batch.kernels().arithmetic(Kind::multiply, Type::integer, counts.each, &denominator, true, denominators, batch.count);
  if (std::memchr(mask, 0, batch.count) != nullptr) std::replace(denominators, denominators + batch.count, 0, 1);
}

} // namespace

void finish_sums(Batch& batch, Aggregate aggregate, Counts counts, std::int32_t denominator, const std::uint8_t* fits) {
  std::uint8_t* const mask = counts.each != nullptr || fits != nullptr ? batch.out.valid() : nullptr;
  if (counts.each != nullptr) {
    auto* const zeros = batch.workspace.scratch<std::int32_t>(batch.count);
    std::memset(zeros, 0, batch.count * sizeof *zeros);
    batch.kernels().compare(Kind::not_equal, Type::integer, counts.each, zeros, mask, batch.count);
    if (fits != nullptr) batch.kernels().intersect(mask, fits, batch.count);
  } else if (fits != nullptr) {
    std::copy_n(fits, batch.count, mask);
  }

  batch.out.share_denominator(denominator);
  if (aggregate != Aggregate::avg) return;
  switch (batch.out.type()) {
  case Type::float32: return divide_floating<float>(batch, counts);
  case Type::float64: return divide_floating<double>(batch, counts);
  default: return divide_exact(batch, counts, denominator, mask);
  }
}

} // namespace rql::engine
