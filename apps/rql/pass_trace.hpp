// What a compiler engineer can watch, on standard error, while the passes run.
#pragma once

#include <span>

#include "apps/common/command_line.hpp"
#include "core/pipeline/compile.hpp"

namespace rql::cli {

struct TraceOptions {
  std::vector<std::string> print_before;
  std::vector<std::string> print_after;
  bool print_changed = false;
  bool time_passes = false;

  void add_to(Command command);
};

class PassTrace {
public:
  /// Starts the clock for the front end. Throws Error(Fault::usage) for a pass that is not in the deployment.
  PassTrace(const TraceOptions& options, const pipeline::Deployment& deployment);

  /// Whether the options name a column pass.
  bool names_column_pass() const { return names_column_pass_; }

  /// Watches a range of these passes, which are the deployment's of one level.
  void watch(pipeline::PassRange& range, const pipeline::Steps& steps);

  /// Shows the times, if they were asked for.
  void finish() const;

private:
  struct Timing {
    std::string name;
    std::chrono::duration<double> running;
    std::chrono::duration<double> verifying;
  };

  void on_start(const plan::Plan& plan);
  void after_pass(const plan::Plan& plan, const pipeline::Outcome& outcome);
  void before_next_pass(const plan::Plan& plan, std::size_t position);
  void show_changes(const plan::Plan& plan, const pipeline::Step& step);
  bool is_third_party(const pipeline::Step& step) const;

  const TraceOptions& options_;
  const pipeline::Deployment& deployment_;
  bool names_column_pass_ = false;
  std::span<const pipeline::Step> watched_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::vector<Timing> timings_;
  std::string last_listing_;
  /// Kept only before a third party's pass. The bundled ones fill in and move so many that it would be noise.
  std::string last_attributes_;
};

} // namespace rql::cli
