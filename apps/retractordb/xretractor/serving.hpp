// The side of `xretractor` that is a server: its name, its log, and what it does if another instance is in the way.
#pragma once

#include <optional>
#include <string>

#include "apps/common/command_line.hpp"
#include "apps/retractordb/xretractor/config.hpp"
#include "apps/server/server.hpp"

namespace rql::cli {

class XretractorServing {
public:
  /// Adds -x, -s, -n, -a, -j and -o. This object must outlive the parsing.
  void add_to(Command program);
  /// Throws UnusableOptions.
  void check_options() const;

  /// Whether the command line asks for something other than a run: -s or -o.
  bool has_errand() const { return status_ || cleanup_; }
  /// Gives whether it has found the instance running.
  bool do_errand(const Configuration& settings) const;

  /// `modes` are the letters for the run's other options, as `xqry -b` shows them.
  void serve(const pipeline::Deployment& deployment, const server::Job& job, bool was_given_plan, std::string modes,
             const Configuration& settings, run::Control& control) const;

private:
  bool is_service() const;
  /// Empty if nothing names it.
  std::string given_name() const;

  bool waits_for_client_ = false;
  bool status_ = false;
  bool cleanup_ = false;
  bool autoname_ = false;
  bool service_ = false;
  std::optional<std::string> name_;
};

} // namespace rql::cli
