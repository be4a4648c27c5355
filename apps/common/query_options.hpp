// The options of every command that compiles a query: they change it without an edit to its file.
#pragma once

#include "apps/common/command_line.hpp"
#include "core/syntax/overrides.hpp"

namespace rql::cli {

class QueryOptions {
public:
  /// Adds --set and --source. This object must outlive the parsing.
  void add_to(Command command);

  /// Throws Error(Fault::usage) if a value is not NAME=TEXT. The last value for a name wins.
  syntax::Overrides overrides() const;

private:
  std::vector<std::string> constants_;
  std::vector<std::string> sources_;
};

} // namespace rql::cli
