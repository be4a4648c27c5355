// Random SELECTs that mix ACROSS and functions of several results with every clause, and with the probes.
//
// A Term has no form for AS, so that is an infix, which prints as RQL has it.
#pragma once

#include "apps/verify/random/dice.hpp"
#include "apps/verify/random/sketch.hpp"

namespace rql::naive {

/// It reads `from`, whose slots must all be numbers, and may have any of the clauses. If those slots are several
/// channels, an ACROSS gives several values, and so can be no condition.
check::Select random_wide_select(check::Dice& dice, const std::string& name, const check::Term& from,
                                 bool has_channels);

/// An item for each result of the function that this one calls, written with functions that have one result.
std::vector<check::Term> one_for_each_result(const check::Term& item);

} // namespace rql::naive
