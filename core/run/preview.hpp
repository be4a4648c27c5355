// The columns that a run would compute, found without running it.
#pragma once

#include "core/pipeline/compile.hpp"
#include "core/run/options.hpp"
#include "core/run/targets.hpp"

namespace rql::run {

/// What decides the columns of a run, besides its plan and its deployment.
struct Preview {
  std::vector<Subscription> subscriptions;
  /// Only the pacing, the ending and what bears on reading the sources count.
  Options options = {};
  /// Told of each source whose file is missing, and which is therefore taken to be no constant.
  Report on_missing = {};
};

/// What a run that stores as the plan says subscribes to, with the firings of its rules.
std::vector<Subscription> stored_and_watched(const plan::Plan& plan);
/// Those and the records of these streams. If that is nothing at all, the records of every SELECT.
std::vector<Subscription> usual_subscriptions(const plan::Plan& plan, std::span<const std::string> wanted = {});

/// Lowers the plan, and takes it through a range of the column passes. Files are opened only to see which hold a single
/// record, and so are constants. A live source is never opened.
plan::Plan preview_columns(const plan::Plan& plan, const pipeline::Deployment& deployment, const Preview& preview,
                           const pipeline::PassRange& range, const Report& report);

} // namespace rql::run
