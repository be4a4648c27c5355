// What a row below the heading is: data, or one of the other things that loggers and people put there.
#pragma once

#include "layout.hpp"

namespace rql::csv {

enum class RowKind {
  data,
  nothing, ///< An empty line in a table of several columns.
  blank,   ///< Only separators, or an empty line in a table of one column.
  comment,
  heading,   ///< A row of the heading, once more.
  footer,    ///< Words such as "End of data", which are a bad row unless only such rows follow.
  misshapen, ///< Too few or too many cells, or a quote that is never closed.
};

RowKind kind_of_row(const SplitRow& row, const Layout& layout);

struct RowFault {
  std::string message;
  std::int64_t column = 1;
};

/// What is wrong with a row that is misshapen, or that seemed to be a footer.
RowFault fault_of_row(const SplitRow& row, const Layout& layout);

} // namespace rql::csv
