#pragma once

#include <rql/settings.hpp>

/// The interval that the first setting asks for, as a multiple of the operand's.
inline rql::Fraction stride_to_interval(rql::Settings settings) {
  const rql::Fraction interval = settings.fraction(0);
  if (interval <= 0)
    settings.refuse(0, "the interval must be above 0\nit is in seconds, so a rate of 16 kHz is 1/16000");
  if (!interval.is_small())
    settings.refuse(0, rql::format("the terms of the interval {} do not fit 32 bits", interval));
  return interval / settings.interval();
}
