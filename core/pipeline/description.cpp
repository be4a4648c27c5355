#include "core/pipeline/description.hpp"

#include <fmt/format.h>
#include <sstream>

#include "core/base/limits.hpp"
#include "core/host/functions.hpp"
#include "core/host/names.hpp"
#include "core/host/pass_traits.hpp"
#include "core/host/python.hpp"
#include "core/host/readers.hpp"
#include "core/host/writers.hpp"
#include "core/pipeline/installation.hpp"
#include "core/pipeline/libraries.hpp"

namespace rql::pipeline {
namespace {

using Names = PluginDescription::Names;

std::string text_or_none(const char* text) { return text != nullptr ? text : ""; }

Names names_in(const char* const* list) {
  const std::span items = host::items_of(list);
  return {items.begin(), items.end()};
}

PluginDescription::Value shown_value(const RqlOption& option, const host::OptionValue& value) {
  switch (option.type) {
  case RQL_VALUE_FLAG: return std::get<std::int64_t>(value) != 0;
  case RQL_VALUE_INTEGER: return std::get<std::int64_t>(value);
  case RQL_VALUE_REAL: return std::get<double>(value);
  case RQL_VALUE_FRACTION: return std::get<Fraction>(value).to_string();
  default: return std::get<std::string>(value);
  }
}

void add_options(PluginDescription& plugin, std::span<const RqlOption* const> declared, const host::Options& values) {
  Names names;
  for (const RqlOption* option : declared) {
    names.emplace_back(option->name);
    plugin.options.emplace_back(option->name, shown_value(*option, values.at(option->name)));
  }
  plugin.lists.emplace_back("options", std::move(names));
}

Names signatures_of(const RqlFunction& function) {
  Names signatures;
  for (const RqlOverload* overload : host::items_of(function.overloads)) {
    std::vector<std::string_view> parameters;
    for (const RqlType type : std::span(overload->parameters, overload->arity))
      parameters.push_back(name_of(Type{type}));
    signatures.push_back(fmt::format("({}) -> {}", fmt::join(parameters, ", "), name_of(Type{overload->result})));
  }
  return signatures;
}

PluginDescription description_of(const Step& step) {
  const host::PassTraits traits = host::traits_of(*step.pass);
  PluginDescription plugin{.kind = "pass",
                           .name = step.name,
                           .library = step.library,
                           .summary = text_or_none(step.pass->summary),
                           .enabled = step.enabled,
                           .required = step.required,
                           .works_on_columns = step.works_on_columns(),
                           .tolerance = traits.inexact ? traits.tolerance : 0,
                           .lists = {{"switches", step.switch_name.empty() ? Names{} : Names{step.switch_name}},
                                     {"needs", names_in(step.pass->needs)},
                                     {"establishes", names_in(step.pass->establishes)},
                                     {"invalidates", names_in(step.pass->invalidates)}}};
  Names& macros = plugin.lists.emplace_back("macros", Names{}).second;
  for (const RqlMacro* macro : traits.macros) {
    macros.emplace_back(macro->name);
    plugin.macros.push_back(!text_or_none(macro->summary).empty() ? fmt::format("{} ({})", macro->name, macro->summary)
                                                                  : macro->name);
  }
  add_options(plugin, host::items_of(step.pass->options), step.options);
  return plugin;
}

PluginDescription description_of(const host::Function& function) {
  const RqlFunction& descriptor = *function.descriptor;
  PluginDescription plugin{
      .kind = "function",
      .name = function.name,
      .library = function.library,
      .summary = text_or_none(descriptor.summary),
      .form = std::string(name_of(function.form)),
      .arguments = function.arguments,
      .lists = {{"aliases", names_in(descriptor.aliases)}, {"signatures", signatures_of(descriptor)}}};
  add_options(plugin, host::declared_options(descriptor), function.options);
  return plugin;
}

/// `format` is a reader or a writer.
/// A list of the bundled plugins must not need Python, so one in Python is described by the first line of its file.
std::string opening_docstring(const std::string& path) {
  std::istringstream text(SourceText::read(path, limits::import_bytes).text);
  std::string line;
  std::getline(text, line);
  std::erase(line, '"');
  return line;
}

template <class Format>
PluginDescription description_of(const char* kind, const Format& format, const Libraries& libraries, Loading loading) {
  PluginDescription plugin{
      .kind = kind, .name = format.name, .library = format.library, .lists = {{"extensions", format.extensions}}};
  if (loading != Loading::everything) return plugin;
  if (libraries.is_bundled(format.library) && host::is_in_python(format.library)) {
    plugin.summary = opening_docstring(format.library);
  } else {
    plugin.name = format.descriptor().name;
    plugin.summary = text_or_none(format.descriptor().summary);
  }
  return plugin;
}

void add_definitions(const syntax::Importable& importable, std::vector<PluginDescription>& plugins) {
  for (const auto& [name, path] : importable.libraries) {
    const bool is_bundled = path.starts_with(data_path("libraries/"));
    for (const auto& each : syntax::definitions_in(SourceText::read(path, limits::import_bytes), importable))
      plugins.push_back({.kind = "define",
                         .name = each.name,
                         .library = path,
                         .summary = each.summary,
                         .version = std::string(is_bundled ? release() : ""),
                         .is_bundled = is_bundled,
                         .sha256 = is_bundled ? "" : sha256_of(path),
                         .form = each.is_select ? "select" : "expression",
                         .arguments = each.parameters,
                         .lists = {{"import", {name}}}});
  }
}

} // namespace

std::vector<PluginDescription> describe_plugins(const Deployment& deployment, Loading loading) {
  std::vector<PluginDescription> plugins;
  for (const Step& step : deployment.all_passes()) plugins.push_back(description_of(step));
  const host::Functions& functions = deployment.functions();
  for (const std::string_view name : functions.names())
    if (loading == Loading::everything || !functions.is_bundled_lazily(name))
      plugins.push_back(description_of(*functions.find(name)));
  for (const host::Reader& reader : deployment.readers().all())
    plugins.push_back(description_of("source", reader, deployment.libraries(), loading));
  for (const host::Writer& writer : deployment.writers().all())
    plugins.push_back(description_of("writer", writer, deployment.libraries(), loading));
  for (PluginDescription& plugin : plugins) {
    plugin.is_bundled = deployment.libraries().is_bundled(plugin.library);
    plugin.version = deployment.libraries().version_of(plugin.library);
    if (!plugin.is_bundled) plugin.sha256 = deployment.libraries().digest_of(plugin.library);
  }
  if (loading == Loading::everything) add_definitions(deployment.importable(), plugins);
  return plugins;
}

} // namespace rql::pipeline
