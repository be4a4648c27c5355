// The declaration that suits a file.
#pragma once

#include <rql/source.hpp>

#include "layout.hpp"

namespace rql::csv {

/// Reads all the data. A column is INTEGER if that holds every cell, else DOUBLE, else a STRING as wide as the widest.
/// If nothing is declared, it also finds the interval and the options, and reads the file once more under all these.
/// So it stops, with the same message, wherever a run would.
SourceHeader survey(const SourceFile& file, const Layout& layout, const Settings& settings);

} // namespace rql::csv
