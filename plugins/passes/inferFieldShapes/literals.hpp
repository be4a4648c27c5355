// A decimal is a FLOAT, but beside a DOUBLE it is read again from its text, so that `x = 0.1` holds for a DOUBLE 0.1.
#pragma once

#include <rql/plan.hpp>

/// Where constants alone, with signs and arithmetic, are an operand beside a DOUBLE or an argument of a call that gives
/// one, makes their decimals DOUBLEs. That changes the type of nothing else. A decimal that no FLOAT can hold is an
/// error anywhere else. Needs every field and window group to have its type.
void widen_decimals(rql::Plan plan);
