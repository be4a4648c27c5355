// Declarations that leave their fields or their interval to the source.
#pragma once

#include "core/base/diagnostic.hpp"
#include "core/host/readers.hpp"
#include "core/plan/plan.hpp"

namespace rql::pipeline {

/// Fills in what each DECLARE of a freshly parsed plan leaves out, from its file's header. Throws Error if that does
/// not say.
void complete_declarations(const host::Readers& readers, plan::Plan& plan, const Report& report);

} // namespace rql::pipeline
