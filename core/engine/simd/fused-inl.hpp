// Runs a program of floating arithmetic. The accumulator is eight vectors, which stay in registers from the first
// instruction to the last, so one well-predicted jump serves up to 128 values and nothing in between is stored.
#if defined(RQL_FUSED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RQL_FUSED_INL
#undef RQL_FUSED_INL
#else
#define RQL_FUSED_INL
#endif

#include <hwy/highway.h>

#include "core/engine/simd/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rql::engine::HWY_NAMESPACE {

template <class D>
struct FromMemory {
  const hn::TFromD<D>* values;
  HWY_INLINE hn::Vec<D> operator[](std::size_t k) const { return hn::LoadU(D(), values + k * hn::Lanes(D())); }
};

template <class D>
struct FromConstant {
  hn::Vec<D> value;
  HWY_INLINE hn::Vec<D> operator[](std::size_t /*k*/) const { return value; }
};

/// Sets a lane of `doubts` if it divides by zero.
template <class D, std::size_t vectors, class Source>
HWY_INLINE void take_step(D d, Instruction::Code code, hn::Vec<D> (&a)[vectors], Source s, hn::Mask<D>& doubts) {
#define RQL_EACH_VECTOR(...)                                                                                           \
  _Pragma("GCC unroll 8") for (std::size_t k = 0; k < vectors; ++k) { __VA_ARGS__; }
  switch (code) {
  case Instruction::add: RQL_EACH_VECTOR(a[k] = hn::Add(a[k], s[k])) break;
  case Instruction::subtract: RQL_EACH_VECTOR(a[k] = hn::Sub(a[k], s[k])) break;
  case Instruction::subtract_from: RQL_EACH_VECTOR(a[k] = hn::Sub(s[k], a[k])) break;
  case Instruction::multiply: RQL_EACH_VECTOR(a[k] = hn::Mul(a[k], s[k])) break;
  case Instruction::divide:
    RQL_EACH_VECTOR(doubts = hn::Or(doubts, hn::Eq(s[k], hn::Zero(d))), a[k] = hn::Div(a[k], s[k])) break;
  case Instruction::divide_into:
    RQL_EACH_VECTOR(doubts = hn::Or(doubts, hn::Eq(a[k], hn::Zero(d))), a[k] = hn::Div(s[k], a[k])) break;
  default: RQL_EACH_VECTOR(a[k] = s[k])
  }
}

/// Computes values from `at` on, so many vectors at a time, while there are enough. Gives the first that is left.
template <std::size_t vectors, class D, class T>
HWY_INLINE std::size_t fused_tiles(D d, std::span<const Instruction> program, const void* const* operands, T* out,
                                   std::size_t at, std::size_t count, bool& has_doubts) {
  const std::size_t lanes = hn::Lanes(d);
  HWY_ALIGN T temporaries[Instruction::most_temporaries][vectors * HWY_MAX_BYTES / sizeof(T)];
  hn::Mask<D> doubts = hn::Lt(hn::Zero(d), hn::Zero(d));
  for (; at + vectors * lanes <= count; at += vectors * lanes) {
    hn::Vec<D> a[vectors];
    RQL_EACH_VECTOR(a[k] = hn::Zero(d))
    for (const auto& [code, source, number, constant] : program) {
      if (source == Instruction::Source::constant) {
        take_step(d, code, a, FromConstant<D>{hn::Set(d, static_cast<T>(constant))}, doubts);
      } else if (code == Instruction::keep) {
        RQL_EACH_VECTOR(hn::Store(a[k], d, temporaries[number] + k * lanes))
      } else if (code == Instruction::finite) {
        RQL_EACH_VECTOR(doubts = hn::Or(doubts, hn::Not(hn::IsFinite(a[k]))))
      } else {
        const bool is_operand = source == Instruction::Source::operand;
        take_step(d, code, a,
                  FromMemory<D>{is_operand ? static_cast<const T*>(operands[number]) + at : temporaries[number]},
                  doubts);
      }
    }
    RQL_EACH_VECTOR(hn::StoreU(a[k], d, out + at + k * lanes))
  }
#undef RQL_EACH_VECTOR
  has_doubts |= !hn::AllFalse(d, doubts);
  return at;
}

template <class T>
bool fused_rows(std::span<const Instruction> program, const void* const* operands, void* results, std::size_t count) {
  T* const out = static_cast<T*>(results);
  bool has_doubts = false;
  std::size_t at = fused_tiles<8>(hn::ScalableTag<T>(), program, operands, out, 0, count, has_doubts);
  at = fused_tiles<1>(hn::ScalableTag<T>(), program, operands, out, at, count, has_doubts);
  fused_tiles<1>(hn::CappedTag<T, 1>(), program, operands, out, at, count, has_doubts);
  return !has_doubts;
}

} // namespace rql::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
