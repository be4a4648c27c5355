// The rules for calls of every form: each agrees with its function, and aggregates stand only where they may.
#pragma once

#include <functional>

#include "core/host/functions.hpp"
#include "core/pipeline/verifier/violation.hpp"

namespace rql::pipeline::verifier {

/// Is told of each property that cannot hold of a node, and why.
using RuleOut = std::function<void(Holds property, NodeId at, const std::string& why)>;

void check_call(const plan::Plan& plan, const host::Functions& functions, NodeId call, const RuleOut& rule_out);

/// `expression` is the whole of a field's, a window group's or a rule's.
void check_aggregate_calls(const plan::Plan& plan, NodeId expression, const RuleOut& rule_out);

} // namespace rql::pipeline::verifier
