// What the caller of a compilation changes in a query without editing its text.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/plan/plan.hpp"

namespace rql::syntax {

/// A name that the query lacks is an error.
struct Overrides {
  /// By the name of a LET: the literal that replaces its own, as in "0.5", "1/360" or "20ms".
  std::map<std::string, std::string> constants = {};
  /// By the name of a declared stream: the path that it reads.
  std::map<std::string, std::string> sources = {};
  /// By the name of a declared stream: a DECLARE that suits the records that the caller will supply for it. The query's
  /// own takes from that what it leaves out.
  std::map<std::string, std::string> declarations = {};
};

/// Sets the paths, and throws Error(Fault::plan) at an unknown name. The parser has already put in the constants, of
/// which the query declares these; a saved plan has none.
void apply_overrides(const Overrides& overrides, const std::vector<std::string_view>& constants, plan::Plan& plan);

/// Gives a declaration the interval, if it has none, and the fields and options, if it has `*`, of another DECLARE.
void complete_from(plan::Plan& plan, plan::NodeId source, SourceText statement);

} // namespace rql::syntax
