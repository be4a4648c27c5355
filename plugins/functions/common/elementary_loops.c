/* Compiled once for each instruction set, since SLEEF's vectors can be passed only by code that is wholly for theirs.
 *
 * These are its variants without fused multiply-adds: the only ones that every processor can run, with the same bits
 * at every width. Each is within one unit in the last place. */
#include "elementary_loops.h"

#include <string.h>

#include <sleef.h>

#define SCALAR(name) Sleef_cinz_##name##d1_u10purec
#if defined(FOR_avx512f)
#define VECTOR(name) Sleef_cinz_##name##d8_u10avx512fnofma
#define TABLE loops_for_avx512f
typedef __m512d Vector;
#elif defined(FOR_avx)
#define VECTOR(name) Sleef_cinz_##name##d4_u10avx
#define TABLE loops_for_avx
typedef __m256d Vector;
#else
#define VECTOR SCALAR
#define TABLE loops_for_baseline
typedef double Vector;
#endif

enum { lanes = sizeof(Vector) / sizeof(double[1]) };

static Vector load(const double* from) {
  Vector vector;
  memcpy(&vector, from, sizeof vector);
  return vector;
}

static void store(double* to, Vector vector) { memcpy(to, &vector, sizeof vector); }

#define LOOP_OF_ONE(name)                                                                                              \
  static void name##_loop(double* out, size_t count, const double* x) {                                                \
    size_t at = 0;                                                                                                     \
    for (; at + lanes <= count; at += lanes) store(out + at, VECTOR(name)(load(x + at)));                              \
    for (; at < count; ++at) out[at] = SCALAR(name)(x[at]);                                                            \
  }

LOOP_OF_ONE(sin)
LOOP_OF_ONE(cos)
LOOP_OF_ONE(tan)
LOOP_OF_ONE(asin)
LOOP_OF_ONE(acos)
LOOP_OF_ONE(atan)
LOOP_OF_ONE(exp)
LOOP_OF_ONE(log)
LOOP_OF_ONE(log2)
LOOP_OF_ONE(log10)

static void atan2_loop(double* out, size_t count, const double* y, const double* x) {
  size_t at = 0;
  for (; at + lanes <= count; at += lanes) store(out + at, VECTOR(atan2)(load(y + at), load(x + at)));
  for (; at < count; ++at) out[at] = SCALAR(atan2)(y[at], x[at]);
}

const ElementaryLoops TABLE = {sin_loop, cos_loop, tan_loop,  asin_loop,  acos_loop, atan_loop,
                               exp_loop, log_loop, log2_loop, log10_loop, atan2_loop};
