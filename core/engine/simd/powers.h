/* Powers in whole vectors, with the bits of value::floating_power(). Each gives how many values it has computed. */
#ifndef RQL_ENGINE_POWERS_H
#define RQL_ENGINE_POWERS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
size_t rql_powers_for_avx512f(const double* bases, const double* exponents, double* out, size_t count);
size_t rql_powers_for_avx(const double* bases, const double* exponents, double* out, size_t count);
#ifdef __cplusplus
}
#endif

#endif
