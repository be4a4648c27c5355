#pragma once

/// The Kaiser window of shape `beta`, up to a factor. `place` runs from -1 to 1, and `beta` is at most 10.
inline double kaiser(double beta, double place) {
  // The series of I0(2 sqrt(u)). std::cyl_bessel_i is twenty times slower, and writes to a global variable.
  const double u = beta * beta / 4 * (1 - place * place);
  double sum = 1;
  for (int k = 20; k > 0; --k) sum = 1 + sum * (u / (k * k));
  return sum;
}
