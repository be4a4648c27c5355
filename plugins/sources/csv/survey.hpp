// The types that suit a file's columns, for writing its declaration.
#pragma once

#include "layout.hpp"
#include "text_input.hpp"

namespace rql::csv {

/// Reads all the data. A column is INTEGER if that holds every cell, else DOUBLE, else a STRING as wide as the widest.
std::vector<SourceSlot> survey(TextInput& input, const Layout& layout);

} // namespace rql::csv
