/* What a function states about one call, so that passes can improve it without knowing the function by name. */
#ifndef RQL_ABI_FACTS_H
#define RQL_ABI_FACTS_H

#include <rql/abi/base.h>

/* Numbers that the receiver may read but does not own. */
typedef struct RqlNumbers {
  const double* data;
  size_t size;
} RqlNumbers;

/* Zeros state nothing. Where a fact names a bundled function, the call gives what that one would, with the same NULLs
 * and up to rounding, so a pass may call that one instead. Only a call with one DOUBLE parameter and a DOUBLE result
 * may state such a fact, and only one of them. */
typedef struct RqlFacts {
  size_t size; /* sizeof(RqlFacts) on the side that allocates it */
  /* A recurrence is `sosfilt` with these sections, each b0 b1 b2 a0 a1 a2. A pass always finds 1 for a0. */
  RqlNumbers sections;
  /* A recurrence is `fir` with these taps, that of the newest value first. */
  RqlNumbers taps;
  /* An aggregate is a sum over the power density that `spectrum` gives for its window, and NULL if a value there is.
   * Bin first_bin + k counts with weight k. If it `removes_mean`, that is taken off the window first. */
  RqlNumbers bin_weights;
  int64_t first_bin;
  uint32_t removes_mean;
  /* An aggregate is `quantile` with this share. */
  uint32_t is_quantile;
  double quantile;
  /* If band_high is above 0, little is left in the result of the frequencies outside this band, in hertz. */
  double band_low;
  double band_high;
  /* Result i depends on row i of the arguments alone. The host states this of every scalar. */
  uint32_t is_pointwise;
  /* A result of a recurrence depends on its own row and on fewer than `memory` rows before it. So an instance that
   * starts later, by a multiple of `frame` rows, gives the same bits from then on. A frame of 0 stands for 1. */
  int64_t memory;
  int64_t frame;
  /* Once a recurrence has given so many results that are not NULL, what it took before counts less than rounding. */
  int64_t fading;
} RqlFacts;

#endif
