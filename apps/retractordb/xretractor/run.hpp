// What `xretractor` does without -c: running a plan, with the options that only this mode has.
#pragma once

#include <optional>
#include <string>

#include "apps/common/command_line.hpp"
#include "apps/retractordb/xretractor/serving.hpp"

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
  const XretractorServing& serving() const { return serving_; }

  /// Fills in the job's options. An Error's fault decides the exit code: plan 71, io 5, configuration and usage 4,
  /// run 1.
  void run(server::Job job, const pipeline::Deployment& deployment, const XretractorSettings& settings) const;

private:
  std::int64_t tick_limit_ = 0;
  bool no_any_key_ = false;
  bool no_clock_ = false;
  bool until_eof_ = false;
  bool real_time_ = false;
  XretractorServing serving_;
};

} // namespace rql::cli
