// Rows of text, lined up in columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rql::present {

/// `alignments` has a '<' or a '>' for each column. The cells are made printable.
std::string table(std::string_view alignments, std::vector<std::vector<std::string>> rows);

} // namespace rql::present
