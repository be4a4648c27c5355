// Elementary functions for working out coefficients, with the same bits on every processor.
//
// The C library's functions of a double use fused multiply-adds where there are any, and a long double has 80 bits on
// x86-64 but 128 on AArch64. Its functions of 128-bit numbers are the same software on both. Each call takes about a
// microsecond, so they are not for the values of a stream.
#pragma once

#include <cmath>

namespace portable {

#ifndef __x86_64__
using Quad = long double;
#define RQL_OF_QUAD(name) name##l
#elif defined(__clang__)
using Quad = __float128;
#define RQL_OF_QUAD(name) __builtin_##name##f128
#else
using Quad = __float128;
#define RQL_OF_QUAD(name) name##f128
#endif

inline Quad sin(Quad x) { return RQL_OF_QUAD(sin)(x); }
inline Quad cos(Quad x) { return RQL_OF_QUAD(cos)(x); }
inline Quad tan(Quad x) { return RQL_OF_QUAD(tan)(x); }
inline Quad acos(Quad x) { return RQL_OF_QUAD(acos)(x); }
inline Quad expm1(Quad x) { return RQL_OF_QUAD(expm1)(x); }
inline Quad log10(Quad x) { return RQL_OF_QUAD(log10)(x); }
inline Quad sqrt(Quad x) { return RQL_OF_QUAD(sqrt)(x); }
inline Quad pow(Quad base, Quad exponent) { return RQL_OF_QUAD(pow)(base, exponent); }

#undef RQL_OF_QUAD

inline double rounded(Quad x) { return static_cast<double>(x); }

} // namespace portable
