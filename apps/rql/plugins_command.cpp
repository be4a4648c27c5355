// `rql plugins`: lists the passes, functions, readers and writers of a deployment.
#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "apps/common/compiler_options.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/lock.hpp"
#include "core/pipeline/description.hpp"
#include "core/present/printable.hpp"
#include "core/run/provenance.hpp"

namespace rql::cli {
namespace {

using pipeline::PluginDescription;

/// The name, with a pass's switch, a function's aliases or a reader's extensions.
std::string label_of(const PluginDescription& plugin) {
  const PluginDescription::Names& beside = plugin.lists.front().second;
  return beside.empty() ? plugin.name : fmt::format("{} ({})", plugin.name, fmt::join(beside, " "));
}

std::string remarks_on(const PluginDescription& plugin) {
  std::vector<std::string> remarks;
  if (!plugin.form.empty() && !plugin.summary.empty()) remarks.push_back(plugin.summary);
  if (!plugin.macros.empty()) remarks.push_back(fmt::format("expands {}", fmt::join(plugin.macros, ", ")));
  if (plugin.works_on_columns) remarks.emplace_back("columns");
  if (plugin.tolerance > 0) remarks.push_back(fmt::format("tolerance {}", plugin.tolerance));
  if (plugin.required) remarks.emplace_back("required");
  if (!plugin.is_bundled && !plugin.version.empty()) remarks.push_back("version " + plugin.version);
  for (const auto& [name, value] : plugin.options)
    remarks.push_back(name + "=" + std::visit([](const auto& each) { return fmt::to_string(each); }, value));
  return fmt::to_string(fmt::join(remarks, " "));
}

/// Each kind has columns of its own, and only those that it uses.
std::string plugins_table(const std::vector<PluginDescription>& plugins) {
  constexpr std::size_t columns = 4;
  const auto cells_of = [](const PluginDescription& plugin) {
    std::array<std::string, columns> cells{label_of(plugin), plugin.enabled ? "on " : "off", plugin.form,
                                           plugin.arguments.empty() ? "" : "(" + plugin.arguments + ")"};
    for (std::string& cell : cells) cell = present::printable(cell);
    return cells;
  };
  std::map<std::string, std::array<std::size_t, columns>> widths;
  for (const PluginDescription& plugin : plugins)
    for (std::size_t column = 0; const std::string& cell : cells_of(plugin)) {
      std::size_t& width = widths[plugin.kind][column++];
      width = std::max(width, present::display_width(cell));
    }

  std::string text;
  for (const PluginDescription& plugin : plugins) {
    text += fmt::format("{:8}  ", plugin.kind);
    for (std::size_t column = 0; const std::string& cell : cells_of(plugin))
      if (const std::size_t width = widths[plugin.kind][column++]; width > 0)
        text += fmt::format("{:{}}  ", cell, width);
    if (const std::string remarks = remarks_on(plugin); !remarks.empty()) text += present::printable(remarks) + "  ";
    text += present::printable(plugin.library) + '\n';
  }
  return text;
}

} // namespace

void add_plugins_command(Command program) {
  struct Arguments {
    std::string format = "table";
    bool locks = false;
    CompilerOptions compiler;
  };
  const auto arguments = std::make_shared<Arguments>();
  const Command command = program.subcommand("plugins", "List the passes, functions, readers and writers");
  const Option format = command.option("--format", arguments->format, "The form of the list").one_of({"table", "json"});
  command.flag("--lock", arguments->locks, "Print a manifest of them instead, with every digest pinned")
      .excludes(format);
  arguments->compiler.add_to(command);
  command.on_run([arguments] {
    const pipeline::Deployment deployment = arguments->compiler.deploy();
    if (arguments->locks) return print(locked_manifest(deployment));
    print(arguments->format == "json" ? run::plugins_json(deployment) + '\n'
                                      : plugins_table(describe_plugins(deployment, pipeline::Loading::everything)));
  });
}

} // namespace rql::cli
