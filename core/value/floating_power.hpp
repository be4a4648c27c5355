// The power of two DOUBLEs. The C library's differs in its last bit between processors, so this is SLEEF's.
#pragma once

namespace rql::value {

extern "C" double Sleef_cinz_powd1_u10purec(double, double);

inline double floating_power(double base, double exponent) { return Sleef_cinz_powd1_u10purec(base, exponent); }

} // namespace rql::value
