// Takes a plan of streams through a deployment's passes, timing each and verifying what it leaves.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "core/pipeline/deployment.hpp"
#include "core/plan/plan.hpp"
#include "core/syntax/overrides.hpp"

namespace rql::pipeline {

/// The plan as the first pass gets it. Throws Error(Fault::syntax), or Error(Fault::plan) for a warning that the
/// deployment makes an error.
plan::Plan parse(const Deployment& deployment, SourceText query, const Report& report,
                 const syntax::Overrides& overrides = {});

/// How a caller wants like fields (core/plan/like_fields.hpp). A run takes either form, but whatever shows, saves or
/// edits fields needs them spelt out.
enum class LikeFields { spelt_out, kept };

/// Parses a query and runs every pass that is on. Throws Error(Fault::syntax) or Error(Fault::plan).
plan::Plan compile(const Deployment& deployment, SourceText query, const Report& report,
                   const syntax::Overrides& overrides = {}, LikeFields like_fields = LikeFields::spelt_out);

/// What one pass did.
struct Outcome {
  const Step& step;
  bool edited;
  std::chrono::duration<double> running;
  std::chrono::duration<double> verifying;
};

/// Consecutive passes of a pipeline, and who watches them.
struct PassRange {
  /// Positions among the deployment's passes of one level. `end` may lie past the last.
  std::size_t begin = 0;
  std::size_t end = ~std::size_t{0};
  /// What a saved plan claims to hold; all of it is verified first. Absent for a plan fresh from the parser.
  std::optional<Properties> claimed = {};
  /// Called with the plan once it is verified: before the first pass, and after each.
  std::function<void(const plan::Plan&)> on_start = {};
  std::function<void(const plan::Plan&, const Outcome&)> after_pass = {};
  /// Told what a pass says that it did, or why it did not act.
  std::function<void(const Step&, Location, std::string_view)> on_remark = {};
  /// Told the text of each pattern that a pass looks for.
  std::function<void(const Step&, std::string_view)> on_pattern = {};
  /// The form of like fields in the plan that the callbacks see, and in the plan at the end of the range.
  LikeFields like_fields = LikeFields::spelt_out;
};

/// Gives the properties that hold at the end of the range.
Properties run_passes(const Deployment& deployment, plan::Plan& plan, const PassRange& range, const Report& report);

/// Calls `work` with where to report. If the deployment makes warnings errors, it fails at the end with all of them.
void with_report(const Deployment& deployment, const Report& report, const std::function<void(const Report&)>& work);

} // namespace rql::pipeline
