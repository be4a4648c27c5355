// The plan as RetractorDB lists it.
#pragma once

#include <string>

#include "core/plan/plan.hpp"
#include "core/plan/text_output.hpp"

namespace rql::present {

/// Works after any pass: what later passes replace is shown in tokens of its own, and what they add is left out.
std::string listing(const plan::Plan& plan);
void write_listing(const plan::Plan& plan, const plan::Sink& sink);

} // namespace rql::present
