// The options with which `rql run` and `rql cat` shape the records that they print or export.
#pragma once

#include "apps/common/command_line.hpp"
#include "core/run/output.hpp"

namespace rql::cli {

class ShapingOptions {
public:
  /// Adds --time, --long, --where and --with. This object must outlive the parsing.
  void add_to(Command command);

  /// Throws Error(Fault::usage) if an option has nothing to act on.
  run::Shaping shaping(bool prints, bool exports) const;

private:
  bool time_ = false;
  bool long_ = false;
  std::optional<std::string> where_;
  std::vector<std::string> writer_options_;
};

/// Splits each NAME=VALUE. Throws Error(Fault::usage), with `form` as an example.
host::WrittenOptions parse_pairs(const std::vector<std::string>& pairs, std::string_view option, std::string_view form);

/// The same for --with, where a name may come only once.
host::WrittenOptions parse_with(const std::vector<std::string>& pairs, std::string_view form);

} // namespace rql::cli
