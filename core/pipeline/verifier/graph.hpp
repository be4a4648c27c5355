// The rules about which stream reads which. Every FROM must be well formed and split.
#pragma once

#include "core/pipeline/verifier/violation.hpp"

namespace rql::pipeline::verifier {

/// The streams that this one reads exist.
void check_reads(const plan::Plan& plan, NodeId stream);

/// Any other stream of this name is a substrate with the same FROM, as this one is.
void check_twins(const plan::Plan& plan, NodeId stream);

void check_acyclic(const plan::Plan& plan);

/// Names are unique, and producers come before their consumers.
void check_sorted(const plan::Plan& plan);

} // namespace rql::pipeline::verifier
