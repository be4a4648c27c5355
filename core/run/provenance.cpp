#include "core/run/provenance.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/base/utf8.hpp"
#include "core/host/python.hpp"
#include "core/pipeline/description.hpp"
#include "core/pipeline/installation.hpp"
#include "core/pipeline/libraries.hpp"
#include "core/plan/streams.hpp"
#include "core/present/printable.hpp"
#include "core/run/sources.hpp"
#include "core/storage/file.hpp"

namespace rql::run {
namespace {

using pipeline::PluginDescription;

class DeploymentWriter : public rapidjson::Writer<rapidjson::StringBuffer> {
public:
  explicit DeploymentWriter(rapidjson::StringBuffer& buffer) : Writer(buffer) {}

  void put(bool value) { Bool(value); }
  void put(std::int64_t value) { Int64(value); }
  void put(double value) { Double(value); }

  void put(const std::string& text) { put(std::string_view(text)); }
  void put(std::string_view text) {
    const std::string valid = is_utf8(text) ? std::string(text) : present::printable(text, "\t\r\n");
    String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  }

  void put(const PluginDescription::Value& value) {
    std::visit([this](const auto& each) { put(each); }, value);
  }

  void put(const PluginDescription::Names& names) {
    StartArray();
    for (const std::string& name : names) put(name);
    EndArray();
  }

  void member(const std::string& key, const auto& value) {
    put(key);
    put(value);
  }

  void mapping(const std::string& key, const auto& entries) {
    put(key);
    StartObject();
    for (const auto& [name, value] : entries) member(name, value);
    EndObject();
  }

  void identify(const PluginDescription& plugin) {
    member("kind", plugin.kind);
    member("name", plugin.name);
    Key("version");
    plugin.version.empty() ? void(Null()) : put(plugin.version);
    member("enabled", plugin.enabled);
    if (plugin.kind == "pass") member("required", plugin.required);
    if (!plugin.is_bundled) member("sha256", plugin.sha256);
  }
};

/// The members "release", "switches" and "plugins". Bundled functions, readers and writers without options are left
/// out, since the release says all about them. If a saved plan skipped the first passes, they and the switches are too.
void put_deployment(DeploymentWriter& json, const pipeline::Deployment& deployment, std::size_t skipped_passes) {
  json.member("release", std::string(pipeline::release()));
  if (skipped_passes == 0) json.mapping("switches", deployment.switches());
  json.Key("plugins");
  json.StartArray();
  const std::vector<PluginDescription> plugins = describe_plugins(deployment, pipeline::Loading::nothing_more);
  for (const PluginDescription& plugin : std::span(plugins).subspan(skipped_passes)) {
    if (plugin.is_bundled && plugin.kind != "pass" && plugin.options.empty()) continue;
    json.StartObject();
    json.identify(plugin);
    if (!plugin.is_bundled)
      json.member("library", host::is_python_object(plugin.library)
                                 ? plugin.library
                                 : std::filesystem::absolute(plugin.library).string());
    json.mapping("options", plugin.options);
    json.EndObject();
  }
  json.EndArray();
}

/// A function reads its own files, such as those of taps, so any setting that names a file is taken to be one of them.
std::set<std::string> files_in_settings(const plan::Plan& plan) {
  constexpr std::int64_t largest_digested = std::int64_t{256} << 20;
  std::set<std::string> paths;
  if (!plan.has_any(Kind::setting)) return paths;
  plan.for_each(plan.root(), [&](plan::NodeId node) {
    if (plan.kind(node) == Kind::setting) paths.emplace(plan.text(node, Key::value));
  });
  std::erase_if(paths, [](const std::string& path) {
    const auto status = path.empty() ? std::nullopt : storage::status_of(path);
    return !status || !status->regular || status->size > largest_digested;
  });
  return paths;
}

} // namespace

std::string plugins_json(const pipeline::Deployment& deployment) {
  rapidjson::StringBuffer buffer;
  DeploymentWriter json(buffer);
  json.StartArray();
  for (const PluginDescription& plugin : describe_plugins(deployment, pipeline::Loading::everything)) {
    json.StartObject();
    json.identify(plugin);
    json.member("library", plugin.library);
    json.member("bundled", plugin.is_bundled);
    json.member("summary", plugin.summary);
    if (!plugin.form.empty()) {
      json.member("form", plugin.form);
      json.member("arguments", plugin.arguments);
    }
    for (const auto& [key, names] : plugin.lists) json.member(key, names);
    json.mapping("option_values", plugin.options);
    json.EndObject();
  }
  json.EndArray();
  return buffer.GetString();
}

std::string provenance_json(const plan::Plan& plan, const pipeline::Deployment& deployment, const PlanHistory& history,
                            std::size_t labels) {
  constexpr std::size_t room_in_one = std::size_t{1} << 20;
  constexpr std::size_t room_in_all = std::size_t{64} << 20;
  const std::size_t room = std::min(room_in_one, room_in_all / 2 / std::max<std::size_t>(labels, 1));

  rapidjson::StringBuffer buffer;
  DeploymentWriter json(buffer);
  json.StartObject();
  put_deployment(json, deployment, history.skipped_passes);
  const std::size_t deployment_bytes = buffer.GetSize();
  json.mapping("set", history.constants);
  if (history.skipped_passes > 0) {
    json.Key("saved_plan");
    json.StartObject();
    json.member("passes", fmt::to_string(fmt::join(history.earlier_passes, " ")));
    json.EndObject();
  }

  const std::string_view text = plan.source().text;
  bool is_abridged = text.size() > room;
  json.Key("sources");
  json.StartArray();
  for (const plan::NodeId source : declarations(plan)) {
    if (buffer.GetSize() - deployment_bytes > room) {
      is_abridged = true;
      break;
    }
    json.StartObject();
    json.member("stream", plan::name(plan, source));
    json.member("path", plan.text(source, Key::path));
    json.EndObject();
  }
  json.EndArray();

  if (const std::set<std::string> files = files_in_settings(plan); !files.empty()) {
    json.Key("files");
    json.StartArray();
    for (const std::string& path : files) {
      json.StartObject();
      json.member("path", path);
      json.member("sha256", pipeline::sha256_of(path));
      json.EndObject();
    }
    json.EndArray();
  }

  json.member("plan_file", plan.source().name);
  json.member("plan", text.substr(0, character_start(text, room)));
  if (!plan.source().imports.empty()) {
    json.Key("imports");
    json.StartArray();
    std::size_t left = room;
    for (const auto& each : plan.source().imports) {
      const SourceText& file = each->file;
      const std::string_view kept = std::string_view(file.text).substr(0, character_start(file.text, left));
      is_abridged |= kept.size() < file.text.size();
      left -= kept.size();
      json.StartObject();
      json.member("path", file.name);
      json.member("text", kept);
      json.EndObject();
    }
    json.EndArray();
  }
  if (is_abridged) json.member("abridged", true);
  json.EndObject();
  return buffer.GetString();
}

} // namespace rql::run
