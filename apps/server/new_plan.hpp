// A plan that a client sends to replace the running one.
#pragma once

#include "apps/server/server.hpp"

namespace rql::server {

/// `first` are the options of the server's first plan. Throws an Error if the text is refused.
Job compile_new_plan(SourceText text, const pipeline::Deployment& deployment, const run::Options& first,
                     bool unrestricted, const Report& report);

/// Makes every check that starting it would, and changes nothing. `own` is what the plan that still runs has claimed.
void check_can_start(const Job& job, const pipeline::Deployment& deployment, const ipc::Claims& own);

} // namespace rql::server
