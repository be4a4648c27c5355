// The rules about time: that a computed stream's interval and origin suit its FROM and the streams that it reads.
#pragma once

#include "core/pipeline/verifier/violation.hpp"
#include "core/plan/layouts.hpp"

namespace rql::pipeline::verifier {

void check_interval(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream);

/// The stream's first record reads no record that lies before an operand's origin.
void check_origin(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream);

/// A decimation does not speed its operand up.
void check_decimation(const plan::Plan& plan, NodeId stream);

} // namespace rql::pipeline::verifier
