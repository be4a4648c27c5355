// Between a `constant` node and its value.
#pragma once

#include "core/plan/plan.hpp"
#include "core/value/scalar.hpp"

namespace rql::host {

/// Throws std::invalid_argument if the node's value is not one of its type.
value::Scalar constant_value(const plan::Plan& plan, plan::NodeId constant);

/// A floating node; none for NULL, which has no literal.
plan::NodeId make_constant(plan::Plan& plan, const value::Scalar& value, Location location);

} // namespace rql::host
