// Checking what a function states about a call.
#pragma once

#include <string_view>

#include <rql/facts.hpp>

#include "core/host/functions.hpp"

namespace rql::host {

/// Why a function of this form, over windows of this width, cannot be as the facts say; empty if it can.
std::string_view fault_in(const Facts& facts, Form form, const RqlOverload& overload, std::int64_t width);

/// Divides each section by its a0.
void normalise_sections(Facts& facts);

} // namespace rql::host
