// Highway includes this file once for each target. It picks each kernel's loop by type, and at the end, the target.
#include "core/engine/simd/kernels.hpp"

#include <string>
#include <vector>

#include "core/base/diagnostic.hpp"
#include "core/engine/program.hpp"
#include "core/engine/simd/powers.h"
#include "core/value/floating_power.hpp"

// On x86 the targets are AVX-512, AVX2 and the compiler's baseline; elsewhere, the baseline alone.
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_COMPILE_ONLY_STATIC
#endif
// Highway's assertions are in its library.
#define HWY_IS_DEBUG_BUILD 0
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/engine/simd/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "core/engine/simd/fused-inl.hpp"
#include "core/engine/simd/moves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rql::engine::HWY_NAMESPACE {

template <class T>
const T* as(const void* values) {
  return static_cast<const T*>(values);
}

class TargetKernels final : public Kernels {
public:
  bool arithmetic(Kind kind, Type type, const void* a, const void* b, bool by_constant, void* out,
                  std::size_t count) const override {
    return (by_constant ? arithmetic_loop<true>(kind) : arithmetic_loop<false>(kind))(type, a, b, out, count);
  }

  bool checked(Kind kind, Type type, const void* a, const void* b, void* out, Mask* valid,
               std::size_t count) const override {
    if (type == Type::float32) refuse_zeros(as<float>(b), valid, count);
    if (type == Type::float64) refuse_zeros(as<double>(b), valid, count);
    if (type != Type::integer) return false;
    const auto loop = kind == Kind::add        ? checked_rows<Kind::add>
                      : kind == Kind::subtract ? checked_rows<Kind::subtract>
                      : kind == Kind::multiply ? checked_rows<Kind::multiply>
                                               : checked_rows<Kind::divide>;
    return loop(as<std::int32_t>(a), as<std::int32_t>(b), static_cast<std::int32_t*>(out), valid, count);
  }

  bool fused(Type type, std::span<const Instruction> program, const void* const* operands, void* out,
             std::size_t count) const override {
    return (type == Type::float32 ? fused_rows<float> : fused_rows<double>)(program, operands, out, count);
  }

  void power(const double* bases, const double* exponents, double* out, std::size_t count) const override {
    std::size_t row = 0;
#if HWY_TARGET == HWY_AVX3
    row = rql_powers_for_avx512f(bases, exponents, out, count);
#elif HWY_TARGET == HWY_AVX2
    row = rql_powers_for_avx(bases, exponents, out, count);
#endif
    for (; row < count; ++row) out[row] = value::floating_power(bases[row], exponents[row]);
  }

  void compare(Kind kind, Type type, const void* a, const void* b, std::uint8_t* out,
               std::size_t count) const override {
    if (type == Type::float32) return compare_rows(kind, as<float>(a), as<float>(b), out, count);
    if (type == Type::float64) return compare_rows(kind, as<double>(a), as<double>(b), out, count);
    compare_rows(kind, as<std::int32_t>(a), as<std::int32_t>(b), out, count);
  }

  void widen(Type from, Type to, const void* in, void* out, std::size_t count) const override {
    if (to == Type::float32) return widen_to<float>(from, in, out, count);
    if (to == Type::float64) return widen_to<double>(from, in, out, count);
    widen_rows<std::uint8_t, std::uint32_t>(in, out, count);
  }

  bool to_uint(const double* in, std::uint32_t* out, Mask* valid, std::size_t count) const override {
    return uint_rows(in, out, valid, count);
  }

  void intersect(Mask* HWY_RESTRICT mask, const Mask* HWY_RESTRICT other, std::size_t count) const override {
    for (std::size_t row = 0; row < count; ++row) mask[row] &= other[row];
  }

  void unite(Mask* HWY_RESTRICT mask, const Mask* HWY_RESTRICT other, std::size_t count) const override {
    for (std::size_t row = 0; row < count; ++row) mask[row] |= other[row];
  }

  void invert(Mask* mask, std::size_t count) const override {
    for (std::size_t row = 0; row < count; ++row) mask[row] = mask[row] == 0 ? 1 : 0;
  }

  void tally(std::int32_t* HWY_RESTRICT counts, const Mask* HWY_RESTRICT valid, std::size_t count) const override {
    for (std::size_t row = 0; row < count; ++row) counts[row] += valid[row];
  }

  void zero_nulls(std::size_t lane, void* values, const Mask* valid, std::size_t count) const override {
    (lane == 1   ? zero_rows<std::uint8_t>
     : lane == 4 ? zero_rows<std::uint32_t>
                 : zero_rows<std::uint64_t>)(values, valid, count);
  }

  Survey survey(const std::int32_t* values, std::size_t count) const override { return survey_rows(values, count); }

  void weighted_sum(Type type, std::span<const void* const> terms, const void* weights, void* out,
                    std::size_t count) const override {
    if (type == Type::float32)
      return sum_rows(WeightedTerms<float>{terms.data(), as<float>(weights), terms.size()}, out, count);
    if (type == Type::float64)
      return sum_rows(WeightedTerms<double>{terms.data(), as<double>(weights), terms.size()}, out, count);
    sum_rows(WeightedTerms<std::uint32_t>{terms.data(), as<std::uint32_t>(weights), terms.size()}, out, count);
  }

  void window_sum(Type type, const void* values, std::size_t rows, void* out, std::size_t count) const override {
    if (type == Type::float32) return sum_rows(WindowTerms<float>{as<float>(values) + rows - 1, rows}, out, count);
    sum_rows(WindowTerms<double>{as<double>(values) + rows - 1, rows}, out, count);
  }

  void running_sum(std::int32_t start, const std::int32_t* entering, const std::int32_t* leaving, std::int32_t* out,
                   std::size_t count) const override {
    running_sum_rows(start, entering, leaving, out, count);
  }

  bool add_checked(const std::int32_t* term, const Mask* valid, std::int32_t weight, std::int32_t* sums,
                   std::int32_t* counts, Mask* fits, std::size_t count) const override {
    return add_checked_rows(term, valid, weight, sums, counts, fits, count);
  }

  void keep_extreme(Aggregate aggregate, Type type, const void* values, const Mask* valid, void* best, Mask* found,
                    std::size_t count) const override {
    (aggregate == Aggregate::max ? extreme_loop<true>(type) : extreme_loop<false>(type))(values, valid, best, found,
                                                                                         count);
  }

  void extremes(Aggregate aggregate, const std::int32_t* a, const std::int32_t* b, std::int32_t* out,
                std::size_t count) const override {
    (aggregate == Aggregate::max ? pairwise_extreme_rows<true> : pairwise_extreme_rows<false>)(a, b, out, count);
  }

  std::int32_t running_extreme(Aggregate aggregate, std::int32_t start, const std::int32_t* values, std::int32_t* out,
                               std::size_t count) const override {
    return (aggregate == Aggregate::max ? running_extreme_rows<true> : running_extreme_rows<false>)(start, values, out,
                                                                                                    count);
  }

  void remaining_extreme(Aggregate aggregate, const std::int32_t* values, std::int32_t* out,
                         std::size_t count) const override {
    (aggregate == Aggregate::max ? remaining_extreme_rows<true> : remaining_extreme_rows<false>)(values, out, count);
  }

  void gather(std::size_t lane, const void* in, std::size_t stride, void* out, std::size_t count) const override {
    if (stride == lane)
      std::memcpy(out, in, count * lane);
    else
      (lane == 1   ? gather_lanes<std::uint8_t>
       : lane == 4 ? gather_lanes<std::uint32_t>
                   : gather_lanes<std::uint64_t>)(in, stride, out, count);
  }

  void scatter(std::size_t lane, const void* in, void* out, std::size_t stride, std::size_t count) const override {
    if (stride == lane)
      std::memcpy(out, in, count * lane);
    else
      (lane == 1   ? scatter_rows<std::uint8_t>
       : lane == 4 ? scatter_rows<std::uint32_t>
                   : scatter_rows<std::uint64_t>)(in, out, stride, count);
  }

  void zip(std::span<const void* const> fields, void* out, std::size_t stride, std::size_t count) const override {
    const std::size_t width = stride == 4 * fields.size() ? fields.size() : 0;
    if (width == 2) return zip_rows<2>(fields.data(), out, count);
    if (width == 3) return zip_rows<3>(fields.data(), out, count);
    if (width == 4) return zip_rows<4>(fields.data(), out, count);
    for (std::size_t field = 0; field < fields.size(); ++field)
      scatter(4, fields[field], static_cast<std::byte*>(out) + 4 * field, stride, count);
  }

  void interleave(const void* a, const void* b, const std::uint32_t* steps, void* out,
                  std::size_t count) const override {
    interleave_rows(as<std::int32_t>(a), as<std::int32_t>(b), steps, static_cast<std::int32_t*>(out), count);
  }

  bool has_nan(Type type, const void* values, std::size_t count) const override {
    return type == Type::float32 ? any_nan(as<float>(values), count) : any_nan(as<double>(values), count);
  }

private:
  using ArithmeticLoop = bool (*)(Type, const void*, const void*, void*, std::size_t);
  using ExtremeLoop = void (*)(const void*, const Mask*, void*, Mask*, std::size_t);

  template <bool by_constant>
  static ArithmeticLoop arithmetic_loop(Kind kind) {
    switch (kind) {
    case Kind::add: return arithmetic_rows<Kind::add, by_constant>;
    case Kind::subtract: return arithmetic_rows<Kind::subtract, by_constant>;
    case Kind::multiply: return arithmetic_rows<Kind::multiply, by_constant>;
    default: return arithmetic_rows<Kind::divide, by_constant>;
    }
  }

  template <bool greatest>
  static ExtremeLoop extreme_loop(Type type) {
    if (type == Type::float32) return extreme_rows<greatest, float>;
    return type == Type::float64 ? extreme_rows<greatest, double> : extreme_rows<greatest, std::int32_t>;
  }
};

constexpr TargetKernels kernels;

} // namespace rql::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rql::engine {
namespace {

struct Target {
  std::string_view name;
  const Kernels* kernels;
};

std::vector<Target> supported_targets() {
  std::vector<Target> targets;
#ifdef __x86_64__
  const bool has_avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
#if HWY_TARGETS & HWY_AVX3
  if (has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))
    targets.push_back({"avx512", &N_AVX3::kernels});
#endif
#if HWY_TARGETS & HWY_AVX2
  if (has_avx2) targets.push_back({"avx2", &N_AVX2::kernels});
#endif
#endif
  targets.push_back({"baseline", &HWY_STATIC_DISPATCH(kernels)});
  return targets;
}

} // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const Target& target : supported_targets()) names.emplace_back(target.name);
  return names;
}

const Kernels& kernels_for(std::string_view target) {
  for (const auto& [name, kernels] : supported_targets())
    if (target.empty() || target == name) return *kernels;
  throw Error(Fault::usage, "there are no '" + abridged(target) + "' kernels for this processor");
}

} // namespace rql::engine
#endif
