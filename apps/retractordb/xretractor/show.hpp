// What `xretractor -c` prints, with the options that only this mode has.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "apps/common/command_line.hpp"
#include "core/plan/plan.hpp"
#include "core/present/dot.hpp"

namespace rql::cli {

/// Four tables, of streams, programs, fields and rules. Each has a header row, and an empty line parts them.
std::string tables(const plan::Plan& plan);

struct DiagramOptions {
  bool grid = false;
  /// A cycle is the time after which the ticks of all streams repeat.
  std::int64_t cycles = 1;
};

/// Reads "G:C", where G is 0 or 1 and C is positive. Throws Error(Fault::usage).
DiagramOptions diagram_options(std::string_view text);

/// When each stream emits its records, as a marble diagram. One too wide to read is cut short, and says so.
std::string diagram(const plan::Plan& plan, const DiagramOptions& options);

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
