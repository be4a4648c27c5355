// What `xretractor -c` prints, with the options that only this mode has.
#pragma once

#include "apps/common/command_line.hpp"
#include "apps/retractordb/xretractor/diagram.hpp"
#include "core/plan/plan.hpp"
#include "core/present/dot.hpp"

namespace rql::cli {

class XretractorShow {
public:
  /// Adds -d, -f, -s, -u, -t, -i, -p, -m, -w and -z.
  explicit XretractorShow(Command program);

  void check_options() const;

  /// With `quiet` there is no listing, but a graph, tables or a diagram that was asked for is still printed.
  void show(const plan::Plan& plan, bool quiet) const;

private:
  bool dot_ = false;
  present::DotOptions graph_;
  bool hide_conditions_ = false;
  bool tables_ = false;
  std::optional<std::string> diagram_;
  bool shared_memory_ = false;
};

} // namespace rql::cli
