// The front end: from the text of a query to the plan that the first pass expects.
#pragma once

#include "core/base/diagnostic.hpp"
#include "core/plan/plan.hpp"
#include "core/syntax/imports.hpp"
#include "core/syntax/overrides.hpp"

namespace rql::syntax {

/// Some Windows programs save text as UTF-16, with a byte order mark. Anything else is taken to be UTF-8.
SourceText as_utf8(SourceText source);

/// Throws Error(Fault::syntax) with every independent error in the text. Warnings go to `report`, which may be empty.
/// The plan's source holds the files that were imported.
plan::Plan parse(SourceText source, const Report& report, const Overrides& overrides = {},
                 const Importable& importable = {});

} // namespace rql::syntax
