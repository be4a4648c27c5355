// A plan as one versioned JSON document, which loses nothing. docs/reference/plan-json.md describes it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/plan/plan.hpp"
#include "core/plan/text_output.hpp"

namespace rql::plan {

inline constexpr std::string_view plan_format = "rql-plan";
inline constexpr int plan_version = 1;

/// How far compilation had come.
struct Progress {
  /// Empty if no pass has run.
  std::string last_pass = {};
  std::vector<std::string> properties = {};
  /// Those that have run, and the constants that the caller had changed. A plan of release 1.0 tells neither.
  std::vector<std::string> passes = {};
  std::map<std::string, std::string> constants = {};
};

struct SavedPlan {
  Plan plan;
  Progress progress;
};

/// Ends with a line feed.
std::string plan_json(const Plan& plan, const Progress& progress);
void write_plan_json(const Plan& plan, const Progress& progress, const Sink& sink);

/// Throws Error(Fault::syntax) unless the document holds a tree of known kinds and keys. Whether that tree is well
/// formed and has the properties that it claims is for the verifier to say, before anything else looks at it.
SavedPlan read_plan_json(const SourceText& document);

} // namespace rql::plan
