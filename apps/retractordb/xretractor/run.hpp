// What `xretractor` does without -c: running and serving a plan, with the options that only this mode has.
#pragma once

#include "apps/common/command_line.hpp"
#include "apps/retractordb/xretractor/config.hpp"
#include "apps/server/server.hpp"

namespace rql::cli {

/// The options of both modes that bear on a run.
struct XretractorSettings {
  bool names_a_plan = false;
  bool verbose = false;
  std::optional<std::string> config;
};

class XretractorRun {
public:
  /// Adds -m, -k, -f, -u, -t and the options of the server.
  explicit XretractorRun(Command program);

  /// Called once the command line is parsed, before the plan is looked for.
  void check_options() const;
  /// Whether the command line asks for -s or -o, and so for no run.
  bool asks_about_instances() const { return status_ || cleanup_; }
  /// Does those. Gives whether it has found the instance running.
  bool report_on_instances(const Configuration& settings) const;

  /// Fills in the job's options. An Error's fault decides the exit code: plan 71, io 5, configuration and usage 4,
  /// run 1.
  void run(server::Job job, const pipeline::Deployment& deployment, const XretractorSettings& settings) const;

private:
  void serve(const pipeline::Deployment& deployment, const server::Job& job, bool was_given_plan,
             const Configuration& settings, run::Control& control) const;
  bool is_service() const;
  /// Empty if nothing names it.
  std::string given_name() const;

  std::int64_t tick_limit_ = 0;
  bool no_any_key_ = false;
  bool no_clock_ = false;
  bool until_eof_ = false;
  bool real_time_ = false;
  bool waits_for_client_ = false;
  bool status_ = false;
  bool cleanup_ = false;
  bool autoname_ = false;
  bool service_ = false;
  std::optional<std::string> name_;
};

} // namespace rql::cli
