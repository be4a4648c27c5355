// A plan of columns as text: a line for each column and sink.
#pragma once

#include <functional>
#include <string>

#include "core/plan/plan.hpp"

namespace rql::present {

/// Visits each column and sink with its line. Columns are numbered in their order, as in
/// `%2 DOUBLE[64] = (%0[n-1] * 0.5) + %1`.
void for_each_column_line(const plan::Plan& columns, const std::function<void(plan::NodeId, std::string)>& visit);

/// Those lines, after one for what the `run` node says, if that is anything.
std::string column_listing(const plan::Plan& columns);

} // namespace rql::present
