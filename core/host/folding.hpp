// Evaluating an operation on constants at compile time, by the same rules and kernels as a run would use.
#pragma once

#include <rql/abi/function.h>

#include "core/plan/layouts.hpp"
#include "core/value/scalar.hpp"

namespace rql::host {

class Functions;
struct Function;

/// One row's result. The arguments are converted to the overload's parameter types.
value::Scalar call_once(const Function& function, const RqlOverload& overload, std::vector<value::Scalar> arguments);

/// A floating constant with the node's value. None unless the node is an operator or a call, all its operands are
/// constants, and the value is not NULL.
plan::NodeId fold_constants(plan::Plan& plan, plan::Layouts& layouts, const Functions& functions, plan::NodeId node);

} // namespace rql::host
