// Where an aggregate may stand.
#pragma once

#include <rql/plan.hpp>

/// Checks each `aggregate_call`. How aggregates nest is left to resolveWindowAggregates, which sees through AS names.
void check_aggregates(rql::Plan plan);
