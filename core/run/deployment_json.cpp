#include "core/run/deployment_json.hpp"

#include <filesystem>

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/base/utf8.hpp"
#include "core/host/python.hpp"
#include "core/pipeline/description.hpp"
#include "core/pipeline/installation.hpp"
#include "core/pipeline/libraries.hpp"
#include "core/present/printable.hpp"

namespace rql::run {
namespace {

using pipeline::PluginDescription;

class DeploymentWriter : public rapidjson::Writer<rapidjson::StringBuffer> {
public:
  explicit DeploymentWriter(rapidjson::StringBuffer& buffer) : Writer(buffer) {}

  void put(bool value) { Bool(value); }
  void put(std::int64_t value) { Int64(value); }
  void put(double value) { Double(value); }

  void put(const std::string& text) {
    const std::string valid = is_utf8(text) ? text : present::printable(text);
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
    if (plugin.version.empty()) {
      Null();
    } else {
      put(plugin.version);
    }
    member("enabled", plugin.enabled);
    if (plugin.kind == "pass") member("required", plugin.required);
    if (!plugin.is_bundled) member("sha256", plugin.sha256);
  }
};

} // namespace

std::string deployment_json(const pipeline::Deployment& deployment, std::size_t skipped_passes) {
  rapidjson::StringBuffer buffer;
  DeploymentWriter json(buffer);
  json.StartObject();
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
  json.EndObject();
  return buffer.GetString();
}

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

} // namespace rql::run
