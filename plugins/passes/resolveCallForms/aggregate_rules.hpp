// Where an aggregate may stand, and what it may hold.
#pragma once

#include <rql/plan.hpp>

/// Checks each `aggregate_call`. What concerns only MIN, MAX, AVG and SUMC with a width is left to
/// resolveWindowAggregates, and the rule that FROM is one stream to resolveStreamIntervals.
void check_aggregates(rql::Plan plan);
