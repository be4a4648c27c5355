// Random SELECTs with ACROSS and with functions that have several results, which the product's own generator lacks.
//
// A Term has no form for either. So ACROSS is a prefix on the argument, and AS an infix; both print as RQL has them.
#pragma once

#include "apps/verify/random/dice.hpp"
#include "apps/verify/random/sketch.hpp"

namespace rql::naive {

/// It reads `from`, whose slots must all be numbers, and may have any of the clauses.
check::Select random_wide_select(check::Dice& dice, const std::string& name, const check::Term& from);

bool is_across(const check::Term& term);

/// An item for each result of the function that this one calls, written with functions that have one result.
std::vector<check::Term> one_for_each_result(const check::Term& item);

} // namespace rql::naive
