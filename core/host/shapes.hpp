// One step of typing, for any kind of expression node. Inference, folding, the verifier and the engine all take it.
#pragma once

#include <span>

#include "core/plan/layouts.hpp"

namespace rql::host {

class Functions;

/// The shape of `node`, given those of its operands. Its type is none, with no refusal, if the type of an operand or of
/// the slot that it reads is none. Throws std::invalid_argument if the node is no expression that can be typed, has the
/// wrong number of operands, or is a slot or window result that does not exist in its stream.
value::Typing result_shape(const plan::Plan& plan, plan::Layouts& layouts, const Functions& functions,
                           plan::NodeId node, std::span<const Shape> operands);

} // namespace rql::host
