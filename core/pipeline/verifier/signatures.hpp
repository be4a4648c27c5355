// What each kind of node must look like by itself: its number of operands, and its attributes' types and ranges.
#pragma once

#include "core/pipeline/verifier/violation.hpp"

namespace rql::pipeline::verifier {

void check_signature(const plan::Plan& plan, NodeId node);

} // namespace rql::pipeline::verifier
