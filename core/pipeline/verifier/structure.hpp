// The rules that concern one directive or stream alone: which nodes stand where, and which are left.
#pragma once

#include "core/host/functions.hpp"
#include "core/pipeline/verifier/violation.hpp"

namespace rql::pipeline::verifier {

/// Checks a top-level node's own attributes.
void check_head(const plan::Plan& plan, NodeId top, Holds holding);

/// Checks all that lies under a stream whose head is sound. Gives the properties that the body rules out, so that
/// establishing one later needs no second walk; it fails if any of them is in `holding`.
Holds check_body(const plan::Plan& plan, const host::Functions& functions, NodeId stream, Holds holding);

} // namespace rql::pipeline::verifier
