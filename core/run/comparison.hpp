// Running two compilations of one query side by side, to find where they first disagree.
#pragma once

#include "core/pipeline/deployment.hpp"
#include "core/run/options.hpp"

namespace rql::run {

struct Difference {
  std::string stream;
  /// What differs, as in "record 7, field 'x_0'".
  std::string subject;
  /// What each compilation gives for it.
  std::string first;
  std::string second;
};

struct Comparison {
  std::optional<Difference> difference;
  /// The records, over all SELECTs, that were found equal.
  std::int64_t records = 0;
};

/// Compares every SELECT's fields, timing, records and rule firings. It stores, deletes and executes nothing, and its
/// memory does not grow with the input. Of the options it uses the ending, the duration, the supply and the policy
/// for bad values.
Comparison compare_runs(const plan::Plan& first, const plan::Plan& second, const pipeline::Deployment& deployment,
                        const Options& options, const Report& report);

} // namespace rql::run
