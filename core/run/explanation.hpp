// What a run would compute and what the optimisations had to say, in the user's own expressions and lines.
#pragma once

#include <map>

#include "core/pipeline/compile.hpp"
#include "core/syntax/quotations.hpp"

namespace rql::run {

/// Notes what the passes of both levels do, as they run.
class PassLog {
public:
  struct Entry {
    bool edited = false;
    /// For a column pass, how many columns there were before it and after.
    std::size_t columns_before = 0;
    std::size_t columns_after = 0;
    /// How often each remark was made, by the offset and size of its location and by its text.
    std::map<std::tuple<std::uint32_t, std::uint32_t, std::string>, std::int64_t> remarks = {};
  };

  /// Adds itself to those who watch a range, which it must outlive.
  void watch(pipeline::PassRange& range);

  /// Null if the pass has not run.
  const Entry* find(const pipeline::Step& step) const;

private:
  std::map<std::string, Entry> entries_;
  std::size_t columns_ = 0;
};

class Explanation {
public:
  Explanation(const pipeline::Deployment& deployment, const PassLog& log, const plan::Plan& columns);

  std::string text() const;
  /// docs/guide/speed.md describes it.
  std::string json() const;

private:
  struct Column {
    syntax::Quotation source;
    std::string stream;
    /// Rows a second; 0 for a sink.
    double rate;
    std::string operation;
  };
  struct Remark {
    syntax::Quotation source;
    std::string text;
    std::int64_t times;
  };
  struct Pass {
    std::string name;
    bool works_on_columns;
    /// "off", "idle", "changed", or "earlier" if the plan was saved after it.
    std::string_view state;
    std::string verdict;
    std::vector<Remark> remarks = {};
  };

  static Pass pass_of(const pipeline::Step& step, const PassLog::Entry* entry);

  std::vector<Column> columns_;
  std::vector<Pass> passes_;
};

} // namespace rql::run
