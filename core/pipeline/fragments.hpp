// Reading the pieces of RQL that passes give as text: expressions and patterns.
#pragma once

#include "core/host/patterns.hpp"

namespace rql::pipeline {

/// What Expr::parse does. Throws std::invalid_argument if the text is not one expression.
plan::NodeId parse_expression(plan::Plan& plan, std::string_view text);

/// Throws host::BadPattern if the text is not one expression.
host::Pattern parse_pattern(std::string_view text);

} // namespace rql::pipeline
