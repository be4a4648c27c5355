// A file of cases: queries beside what is expected of them. docs/plugins/checking.md gives the format.
#pragma once

#include <string>
#include <vector>

#include "core/base/source_text.hpp"
#include "core/pipeline/deployment.hpp"

namespace rql::check {

/// A line such as "has: PUSH_VAL(6)".
struct CaseLine {
  std::string word;
  std::string text;
  Place place;
};

struct Case {
  std::string title;
  Place place;
  /// The statements that the file's cases share, and this one's. Together they stand on the lines that they have in the
  /// file, so that the compiler's messages point there.
  std::string shared_statements;
  std::string statements = {};
  /// Those that the cases share come first.
  std::vector<CaseLine> lines = {};
};

/// Throws Error(Fault::syntax) if the file is malformed, or has no case, or has one that expects nothing.
std::vector<Case> read_cases(SourceText file);

/// An error for each expectation that is not met. `common` holds statements to add after the case's own.
std::vector<Diagnostic> run_case(const Case& one, const pipeline::Deployment& deployment, const std::string& common);

} // namespace rql::check
