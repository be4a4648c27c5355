// A plan of columns as text: a line for each column and sink.
#pragma once

#include "core/plan/plan.hpp"
#include "core/plan/text_output.hpp"

namespace rql::present {

/// Columns are numbered in their order, as in `%2 DOUBLE[64] = (%0[n-1] * 0.5) + %1`.
void write_columns(plan::TextOutput& out, const plan::Plan& columns);

} // namespace rql::present
