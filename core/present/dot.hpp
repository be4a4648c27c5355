// The plan as a Graphviz graph of its streams.
#pragma once

#include <string>

#include "core/plan/plan.hpp"

namespace rql::present {

struct DotOptions {
  bool fields = false;
  /// Shown only along with the fields.
  bool field_programs = false;
  bool stream_programs = false;
  bool rules = false;
  /// Shown only along with the rules.
  bool rule_conditions = true;
  bool transparent = false;
};

/// Works after any pass.
std::string dot(const plan::Plan& plan, const DotOptions& options = {});

} // namespace rql::present
