// Warnings about expressions that are valid but seldom mean what they seem to.
#pragma once

#include <rql/plan.hpp>

/// Needs every field and window group to have its type.
void warn_of_likely_mistakes(rql::Plan plan);
