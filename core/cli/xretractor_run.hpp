// What `xretractor` does without -c: running a plan, with the options that only this mode has.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/cli/command_line.hpp"
#include "core/pipeline/deployment.hpp"
#include "core/plan/plan.hpp"

namespace rql::cli {

/// The options of both modes that bear on a run.
struct XretractorSettings {
  bool verbose = false;
  std::optional<std::string> config;
};

class XretractorRun {
public:
  /// Adds -m, -k, -f, -u, -t, -x, -s, -n, -a, -j and -o.
  explicit XretractorRun(Command program);
  ~XretractorRun();

  /// Called once the command line is parsed, before the plan is looked for.
  void check_options() const;

  /// An Error's fault decides the exit code: plan 71, io 5, configuration and usage 4, run 1.
  void run(const plan::Plan& plan, const pipeline::Deployment& deployment, const XretractorSettings& settings) const;

private:
  struct Options;
  std::unique_ptr<Options> options_;
};

} // namespace rql::cli
