// What the caller of a compilation changes in a query without editing its text.
#pragma once

#include <map>
#include <string>

namespace rql::syntax {

/// A name that the query lacks is an error.
struct Overrides {
  /// By the name of a LET: the literal that replaces its own, as in "0.5", "1/360" or "20ms".
  std::map<std::string, std::string> constants = {};
  /// By the name of a declared stream: the path that it reads.
  std::map<std::string, std::string> sources = {};
};

} // namespace rql::syntax
