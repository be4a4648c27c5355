// The manifest lists what the deployment holds, and not the steps by which its overlays came to that. It is then loaded
// and compared with the deployment, so it is never printed unless it means the same.
#include "apps/rql/lock.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "apps/verify/memory_file.hpp"
#include "core/host/functions.hpp"
#include "core/host/names.hpp"
#include "core/pipeline/description.hpp"
#include "core/pipeline/installation.hpp"
#include "core/pipeline/libraries.hpp"

namespace rql::cli {
namespace {

using pipeline::PluginDescription;

/// The keys of one entry, each with its value.
using EntryKeys = std::vector<std::string>;

std::string yaml_text(std::string_view text) {
  const bool is_plain = host::is_name(text) && !pipeline::yaml::to_flag(text) && lower_case(text) != "null";
  return is_plain ? std::string(text) : fmt::format("{:?}", text);
}

std::string yaml_list(std::vector<std::string> items) {
  for (std::string& item : items) item = yaml_text(item);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string whole_path(const std::string& path) { return std::filesystem::absolute(path).lexically_normal(); }

std::string option_text(const PluginDescription::Value& value) {
  return std::visit([](const auto& each) { return fmt::to_string(each); }, value);
}

class LockWriter {
public:
  explicit LockWriter(const pipeline::Deployment& deployment)
      : deployment_(deployment), manifests_(pipeline::read_manifests(deployment.manifests())),
        plugins_(describe_plugins(deployment, pipeline::Loading::nothing_more)) {}

  std::string write() && {
    text_ = "# Written by 'rql plugins --lock'. Each library is refused unless it is the very file that it was then.\n";
    write_passes("passes", deployment_.passes());
    write_passes("column_passes", deployment_.column_passes());
    write_functions();
    write_formats("source", &pipeline::Manifest::sources);
    write_formats("writer", &pipeline::Manifest::writers);
    text_ += "libraries:\n";
    for (const auto& [name, path] : deployment_.importable().libraries)
      write_entry({path.starts_with(pipeline::data_path("libraries/")) ? "name: " + yaml_text(name)
                                                                       : "library: " + yaml_text(whole_path(path))},
                  pipeline::sha256_of(path));
    text_ += "optimisations:\n";
    for (const auto& [name, on] : switches_) text_ += fmt::format("  {}: {}\n", yaml_text(name), on);
    return std::move(text_);
  }

private:
  void write_entry(const EntryKeys& keys, const std::string& digest) {
    text_ += fmt::format("  - {{{}, sha256: \"{}\"}}\n", fmt::join(keys, ", "), digest);
  }

  /// The entry also gives the options of all the library's plugins of this kind.
  void write_library(std::string_view kind, const std::string& library, EntryKeys keys) {
    std::string stem = std::filesystem::path(library).stem();
    if (library.ends_with(".so")) stem.erase(0, std::string_view("lib").size());
    const bool is_bundled = deployment_.libraries().is_bundled(library);
    keys.insert(keys.begin(), is_bundled ? "name: " + yaml_text(stem) : "library: " + yaml_text(whole_path(library)));
    std::map<std::string, std::string> options;
    for (const PluginDescription& plugin : plugins_)
      if (plugin.kind == kind && plugin.library == library)
        for (const auto& [name, value] : plugin.options) options[name] = yaml_text(option_text(value));
    EntryKeys pairs;
    for (const auto& [name, value] : options) pairs.push_back(fmt::format("{}: {}", yaml_text(name), value));
    if (!pairs.empty()) keys.push_back(fmt::format("options: {{{}}}", fmt::join(pairs, ", ")));
    write_entry(keys, deployment_.libraries().digest_of(library));
  }

  EntryKeys pass_keys(const pipeline::Step& step) {
    EntryKeys keys;
    // Only a switch can keep a pass off in a manifest.
    if (const std::string& name = step.switch_name.empty() && !step.enabled ? step.name : step.switch_name;
        !name.empty()) {
      keys.push_back("switch: " + yaml_text(name));
      switches_[name] = step.enabled;
    }
    for (const std::string& name : step.consults) switches_.emplace(name, deployment_.switches().at(name));
    if (!step.consults.empty()) keys.push_back("consults: " + yaml_list(step.consults));
    if (step.required) keys.emplace_back("required: true");
    return keys;
  }

  /// One entry puts all its library's passes in a row. If they do not stand so, each must find its own place again.
  void write_passes(std::string_view key, const pipeline::Steps& steps) {
    text_ += fmt::format("{}:\n", key);
    for (auto step = steps.begin(); step != steps.end();) {
      const auto is_other = [&](const pipeline::Step& other) { return other.library != step->library; };
      const auto end = std::find_if(step, steps.end(), is_other);
      if (end - step == std::ranges::count(deployment_.all_passes(), step->library, &pipeline::Step::library))
        write_library("pass", step->library, pass_keys(*step));
      else if (std::ranges::count(scattered_, step->library, &pipeline::Step::library) == 0)
        scattered_.push_back(*step);
      step = end;
    }
    if (key != "column_passes" || scattered_.empty()) return;
    text_ += "insert:\n";
    for (const pipeline::Step& step : scattered_) write_library("pass", step.library, pass_keys(step));
  }

  /// A bundled function stays listed if another has taken its name, since passes may still call it.
  void write_functions() {
    text_ += "functions:\n";
    const host::Functions& functions = deployment_.functions();
    std::vector<std::pair<std::string, std::vector<std::string>>> provided;
    std::set<std::string> seen;
    const auto provide = [&](const std::string& library, const std::vector<std::string>& names) {
      if (!seen.insert(library + '\n' + lower_case(names.front())).second) return;
      if (provided.empty() || provided.back().first != library) provided.push_back({library, {}});
      provided.back().second.push_back(names.size() == 1 ? yaml_text(names.front()) : yaml_list(names));
    };
    for (const pipeline::Manifest& manifest : manifests_)
      for (const pipeline::FunctionEntry& entry : manifest.functions)
        for (const std::vector<std::string>& names : entry.provides)
          if (entry.library.is_bundled && functions.find(names.front()) != nullptr) provide(entry.library.path, names);
    for (const host::Function& function : functions.all()) {
      std::vector<std::string> names{function.name};
      for (const char* alias : host::items_of(function.descriptor->aliases))
        if (functions.find(alias) == &function) names.emplace_back(alias);
      provide(function.library, names);
    }
    for (const auto& [library, names] : provided) {
      EntryKeys keys{fmt::format("provides: [{}]", fmt::join(names, ", "))};
      if (!deployment_.libraries().is_bundled(library)) keys.emplace_back("replace: true");
      write_library("function", library, std::move(keys));
    }
  }

  void write_formats(std::string_view kind, std::vector<pipeline::FormatEntry> pipeline::Manifest::* entries) {
    text_ += fmt::format("{}s:\n", kind);
    std::set<std::string> lazy;
    for (const pipeline::Manifest& manifest : manifests_)
      for (const pipeline::FormatEntry& entry : manifest.*entries)
        if (!entry.extensions.empty()) lazy.insert(entry.library.path);
    std::set<std::string> seen;
    for (const PluginDescription& plugin : plugins_) {
      if (plugin.kind != kind || !seen.insert(plugin.library).second) continue;
      EntryKeys keys;
      if (lazy.contains(plugin.library)) keys.push_back("extensions: " + yaml_list(plugin.lists.front().second));
      if (!plugin.is_bundled) keys.emplace_back("replace: true");
      write_library(kind, plugin.library, std::move(keys));
    }
  }

  const pipeline::Deployment& deployment_;
  std::vector<pipeline::Manifest> manifests_;
  std::vector<PluginDescription> plugins_;
  pipeline::Steps scattered_;
  std::map<std::string, bool> switches_;
  std::string text_;
};

/// For each plugin, all that must stay as it is. That includes a pass's position.
std::map<std::string, std::string> essentials_of(const pipeline::Deployment& deployment) {
  std::map<std::string, std::string> all;
  for (const PluginDescription& plugin : describe_plugins(deployment, pipeline::Loading::nothing_more)) {
    const std::size_t position = plugin.kind == "pass" ? all.size() : 0;
    std::string& text = all[fmt::format("{} '{}'", plugin.kind, plugin.name)];
    text += fmt::format("{} {} {} {}", position, whole_path(plugin.library), plugin.enabled, plugin.required);
    for (const auto& [name, value] : plugin.options) text += fmt::format(" {}={}", name, option_text(value));
    if (plugin.kind != "pass") text += yaml_list(plugin.lists.front().second);
  }
  return all;
}

} // namespace

std::string locked_manifest(const pipeline::Deployment& deployment) {
  std::string text = LockWriter(deployment).write();
  const check::MemoryFile file(text);
  std::vector<std::pair<std::string, std::string>> differences;
  std::ranges::set_symmetric_difference(essentials_of(deployment),
                                        essentials_of(pipeline::Deployment({.manifests = {file.path()}})),
                                        std::back_inserter(differences));
  if (!differences.empty())
    throw Error(Fault::configuration,
                fmt::format("one manifest cannot deploy the {} as it is deployed now", differences.front().first), {},
                {"an entry treats all the plugins of a library alike, so give that plugin a library of its own"});
  return text;
}

} // namespace rql::cli
