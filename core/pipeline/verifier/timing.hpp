// The rules about time: that a computed stream's interval, origin and tail suit its FROM and its inputs.
#pragma once

#include "core/pipeline/verifier/violation.hpp"
#include "core/plan/layouts.hpp"

namespace rql::pipeline::verifier {

void check_interval(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream);

/// If `origins` is due, the stream's first record needs none from before an operand's origin. If `tails` is, no record
/// is emitted before one that it reads.
void check_start(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream, Holds due);

/// A decimation does not speed its operand up.
void check_decimation(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream);

} // namespace rql::pipeline::verifier
