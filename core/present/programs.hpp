// Trees as the postfix token sequences that RetractorDB calls programs, which every view of a plan shows.
#pragma once

#include <string>

#include "core/plan/plan.hpp"
#include "core/plan/text_output.hpp"

namespace rql::present {

using plan::TextOutput;

/// Writes the tokens of an expression or a FROM clause, each between `before` and `after`.
void write_program(TextOutput& out, const plan::Plan& plan, plan::NodeId tree, std::string_view before,
                   std::string_view after);

/// The tokens, parted by spaces.
std::string program(const plan::Plan& plan, plan::NodeId tree);

/// A rule's action, as in "DO DUMP -2 TO 3".
std::string action(const plan::Plan& plan, plan::NodeId rule);

/// A field's or a source's type, with any length or count, as in "STRING[8]". "?" until it is known.
std::string full_type(const plan::Plan& plan, plan::NodeId field);

/// A time, as in "1/360 s" or "2 s".
std::string seconds(const Fraction& time);

} // namespace rql::present
