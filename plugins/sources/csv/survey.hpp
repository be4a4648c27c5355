// The declaration that suits a file.
#pragma once

#include <rql/source.hpp>

#include "chunk.hpp"
#include "text_input.hpp"

namespace rql::csv {

/// Reads all the data. A column is INTEGER if that holds every cell, else DOUBLE, else a STRING as wide as the widest.
/// If nothing is declared, a column of times gives the interval.
SourceHeader survey(TextInput& input, const Table& table);

} // namespace rql::csv
