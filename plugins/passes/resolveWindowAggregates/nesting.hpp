// Aggregates within aggregates.
#pragma once

#include <rql/plan.hpp>

/// Refuses the two nestings that the language forbids: the aggregate of a block in that of another, and MIN, MAX, AVG
/// or SUMC with a width in another of the four. A window group holds no aggregate, so one of the four that does becomes
/// an `aggregate_call`. Fields without such a call are left to the caller. False after an error.
bool settle_nested_aggregates(rql::Plan plan);

/// Reports an aggregate that is one of the four, and holds another with a width.
void refuse_nested_keywords(rql::Expr outer);
