/* Elementary functions of arrays. There is one table of them for each instruction set, and all give the same bits. */
#ifndef RQL_ELEMENTARY_LOOPS_H
#define RQL_ELEMENTARY_LOOPS_H

#include <stddef.h>

typedef void (*LoopOfOne)(double* out, size_t count, const double* x);
typedef void (*LoopOfTwo)(double* out, size_t count, const double* x, const double* y);

typedef struct ElementaryLoops {
  LoopOfOne sin, cos, tan, asin, acos, atan, exp, log, log2, log10;
  LoopOfTwo atan2;
} ElementaryLoops;

#ifdef __cplusplus
extern "C" {
#endif
extern const ElementaryLoops loops_for_baseline, loops_for_avx, loops_for_avx512f;
#ifdef __cplusplus
}
#endif

#endif
