// The options of every command that loads plugins.
#pragma once

#include "apps/common/command_line.hpp"
#include "apps/common/console.hpp"
#include "core/pipeline/compile.hpp"

namespace rql::cli {

class CompilerOptions {
public:
  /// Adds --pipeline, --plugin, --disable and --diagnostics. This object must outlive the parsing.
  void add_to(Command command) {
    command.option("--pipeline", choices_.manifest, "The manifest to use instead of $RQL_PIPELINE or the default")
        .value_name("FILE");
    command.option("--plugin", choices_.plugins, "Load this plugin too; may be repeated").value_name("LIBRARY");
    command.option("--disable", choices_.disabled, "Turn off a pass or a switch; may be repeated").value_name("NAME");
    add_diagnostics_option(command);
  }

  const pipeline::Choices& choices() const { return choices_; }
  pipeline::Deployment deploy() const { return pipeline::Deployment(choices_); }

private:
  pipeline::Choices choices_;
};

} // namespace rql::cli
