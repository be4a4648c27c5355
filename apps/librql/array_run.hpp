// A run between the caller's arrays and tables. The core's Run is opened at the first step, when it is known what is
// fed, pushed and wanted.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "apps/librql/query.hpp"
#include "apps/librql/table_sink.hpp"
#include "core/input/arrays.hpp"
#include "core/run/run.hpp"

namespace rql::api {

/// Each member does what the function of that name in <rql/librql.h> says, and throws Error.
class ArrayRun {
public:
  ArrayRun(std::shared_ptr<const Query> query, const RqlRunOptions& options);

  void feed(const std::string& stream, input::Arrays arrays);
  void push(const std::string& stream, const input::Arrays& arrays);
  void set_start(const std::string& stream, const Time& start);
  void want(const std::string& stream);
  const RqlReport* explain(RqlMessages* messages);
  const RqlReport* profile();
  void advance(RqlMessages* messages);
  void finish(RqlMessages* messages);
  void stop() { control_.stop(); }
  std::unique_ptr<Table> take(const std::string& stream);

private:
  enum class State { preparing, running, finished, failed };

  const Stream& declared(const std::string& name, const input::Arrays& arrays, std::string_view action) const;
  void require_preparing(std::string_view action, const std::string& stream) const;
  void require_unfinished() const;
  void open();
  void compute(bool is_last);
  void repeat_single_records();
  /// Does a step that ends in this state, or else in failure.
  void step(State next, RqlMessages* messages, const std::function<void()>& work);
  std::unique_ptr<input::Source> source_for(const host::Declaration& declaration);
  void warn_of_overflows();
  const RqlReport* keep_report(std::string text, std::string json);

  std::shared_ptr<const Query> query_;
  run::Options options_;
  State state_ = State::preparing;
  std::map<std::string, input::Arrays> fed_;
  /// Each is ours until the run is opened, and then the run's.
  std::map<std::string, input::PushedSource*> pushed_;
  std::map<std::string, std::unique_ptr<input::PushedSource>> unopened_;
  std::set<std::string> overflowed_;
  /// Those of the call in progress.
  RqlMessages* messages_ = nullptr;
  std::string report_text_;
  std::string report_json_;
  RqlReport report_{};
  Profiler profiler_;
  TableSink tables_;
  run::Control control_;
  std::optional<run::Run> run_;
};

} // namespace rql::api
