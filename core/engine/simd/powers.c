/* Compiled once for each instruction set, since SLEEF's vectors can be passed only by code that is wholly for theirs.
 */
#include "core/engine/simd/powers.h"

#include <sleef.h>

#if defined(FOR_avx512f)
size_t rql_powers_for_avx512f(const double* bases, const double* exponents, double* out, size_t count) {
  for (size_t at = 0; at + 8 <= count; at += 8)
    _mm512_storeu_pd(out + at,
                     Sleef_cinz_powd8_u10avx512fnofma(_mm512_loadu_pd(bases + at), _mm512_loadu_pd(exponents + at)));
  return count - count % 8;
}
#elif defined(FOR_avx)
size_t rql_powers_for_avx(const double* bases, const double* exponents, double* out, size_t count) {
  for (size_t at = 0; at + 4 <= count; at += 4)
    _mm256_storeu_pd(out + at, Sleef_cinz_powd4_u10avx(_mm256_loadu_pd(bases + at), _mm256_loadu_pd(exponents + at)));
  return count - count % 4;
}
#endif
