// Lists of numbers, such as [0.25, 1/2, -?X], which stand as settings and as the values of LET.
#pragma once

#include <vector>

#include "core/plan/plan.hpp"
#include "core/syntax/tokens.hpp"

namespace rql::syntax {

/// Whether a '[' comes next, or a constant that holds a list.
bool at_list(const Tokens& tokens);

/// A table, which is a list of equally long lists, gives its numbers row by row.
std::vector<double> read_list(Tokens& tokens);

/// A `number` node, for the pass that reads settings to judge.
plan::NodeId read_list_value(Tokens& tokens, plan::Plan& plan, bool may_be_setting);

} // namespace rql::syntax
