// Running two compilations of one query side by side, to find where they first disagree.
#pragma once

#include "apps/verify/difference.hpp"
#include "core/pipeline/deployment.hpp"
#include "core/run/options.hpp"

namespace rql::check {

/// How the second run differs from the first, and how strictly they are held together.
struct Manner {
  std::int64_t threads = 1;
  /// As in engine::Tuning and run::Options; 0 for the usual.
  std::int64_t batch = 0;
  std::int64_t share_unit = 0;
  /// How far floating values may lie apart, as a share of the largest magnitude that their field has in the second run.
  /// With 0 they must be the same.
  double tolerance = 0;
  /// That of the second run, if it is not that of the first.
  const pipeline::Deployment* deployment = nullptr;
};

/// How far the results of an inexact rewrite stray.
struct Deviation {
  /// The values that are not the same.
  std::int64_t values = 0;
  /// Whether some rule fires at other records.
  bool changes_firings = false;
  /// The difference that is the largest share of its field's scale, where it is, and that share.
  double largest = 0;
  Difference where = {};
  double share = 0;

  void add(const Deviation& other);
};

struct Comparison {
  std::optional<Difference> difference = {};
  /// The records, over all SELECTs, that were compared.
  std::int64_t records = 0;
  Deviation deviation = {};
};

/// Compares the outlines, and then every SELECT's records and rule firings. It stores, deletes and executes nothing,
/// and its memory does not grow with the input. The options say what the input is and where it ends.
Comparison compare_runs(const plan::Plan& first, const plan::Plan& second, const pipeline::Deployment& deployment,
                        const run::Options& options, const Manner& manner, const Report& report);

/// A stored value as text. Unequal values get unequal texts, except that all NaNs are one: their sign and payload are
/// unspecified.
std::string shown(Shape shape, const std::byte* bytes, bool valid);

} // namespace rql::check
