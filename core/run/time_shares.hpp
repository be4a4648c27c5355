// Where the time of a run went, in the user's own expressions and lines.
#pragma once

#include <vector>

#include "core/base/profiler.hpp"
#include "core/syntax/quotations.hpp"

namespace rql::run {

class TimeShares {
public:
  struct Entry {
    std::string_view activity;
    syntax::Quotation subject;
    double seconds;
    /// Of the time of all entries.
    double share;
  };

  /// The profiler has timed runs of this query.
  TimeShares(const Profiler& profiler, const SourceText& query);

  /// The longest first.
  const std::vector<Entry>& entries() const { return entries_; }

  /// A table, which sums up the shortest entries of a long list in one row.
  std::string text() const;
  /// docs/guide/speed.md describes it.
  std::string json() const;

private:
  std::vector<Entry> entries_;
};

} // namespace rql::run
