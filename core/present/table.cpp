#include "core/present/table.hpp"

#include <algorithm>

#include "core/present/printable.hpp"

namespace rql::present {

std::string table(std::string_view alignments, std::vector<std::vector<std::string>> rows) {
  std::vector<std::size_t> widths(alignments.size());
  for (std::vector<std::string>& row : rows)
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = printable(row[column]);
      widths[column] = std::max(widths[column], display_width(row[column]));
    }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - display_width(row[column]), ' ');
      text += (alignments[column] == '<' ? row[column] + padding : padding + row[column]) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

} // namespace rql::present
