// The options of every command that loads plugins.
#pragma once

#include "apps/common/command_line.hpp"
#include "apps/common/console.hpp"
#include "core/pipeline/compile.hpp"

namespace rql::cli {

class CompilerOptions {
public:
  /// Adds --pipeline, --plugin, --enable, --disable, --Werror and --diagnostics. This object must outlive the parsing.
  void add_to(Command command) {
    command
        .option("--pipeline", choices_.manifests,
                "A manifest or bundle to use instead of $RQL_PIPELINE; may be repeated")
        .value_name("FILE");
    command.option("--plugin", choices_.plugins, "Load this plugin too; may be repeated").value_name("LIBRARY");
    command.option("--enable", choices_.enabled, "Turn on a pass or a switch; may be repeated").value_name("NAME");
    command.option("--disable", choices_.disabled, "Turn off a pass or a switch; may be repeated").value_name("NAME");
    command.flag("--Werror", choices_.warnings_are_errors, "Make the compiler's warnings errors");
    add_diagnostics_option(command);
  }

  const pipeline::Choices& choices() const { return choices_; }
  pipeline::Deployment deploy() const { return pipeline::Deployment(choices_); }

private:
  pipeline::Choices choices_;
};

} // namespace rql::cli
