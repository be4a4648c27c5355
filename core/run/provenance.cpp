#include "core/run/provenance.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/base/utf8.hpp"
#include "core/pipeline/libraries.hpp"
#include "core/plan/streams.hpp"
#include "core/present/printable.hpp"
#include "core/run/deployment_json.hpp"
#include "core/run/sources.hpp"
#include "core/storage/file.hpp"

namespace rql::run {
namespace {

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

std::string provenance_json(const plan::Plan& plan, const pipeline::Deployment& deployment, const PlanHistory& history,
                            std::size_t labels) {
  constexpr std::size_t room_in_one = std::size_t{1} << 20;
  constexpr std::size_t room_in_all = std::size_t{64} << 20;
  const std::size_t room = std::min(room_in_one, room_in_all / 2 / std::max<std::size_t>(labels, 1));

  rapidjson::StringBuffer buffer;
  rapidjson::Writer json(buffer);
  const auto member = [&](const char* name, std::string_view text) {
    const std::string valid = is_utf8(text) ? std::string(text) : present::printable(text, "\t\r\n");
    json.Key(name);
    json.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  };
  json.StartObject();
  json.Key("set");
  json.StartObject();
  for (const auto& [name, value] : history.constants) member(name.c_str(), value);
  json.EndObject();
  if (history.skipped_passes > 0) {
    json.Key("saved_plan");
    json.StartObject();
    member("passes", fmt::to_string(fmt::join(history.earlier_passes, " ")));
    json.EndObject();
  }

  const std::string_view text = plan.source().text;
  bool is_abridged = text.size() > room;
  json.Key("sources");
  json.StartArray();
  for (const plan::NodeId source : declarations(plan)) {
    if (buffer.GetSize() > room) {
      is_abridged = true;
      break;
    }
    json.StartObject();
    member("stream", plan::name(plan, source));
    member("path", plan.text(source, Key::path));
    json.EndObject();
  }
  json.EndArray();

  if (const std::set<std::string> files = files_in_settings(plan); !files.empty()) {
    json.Key("files");
    json.StartArray();
    for (const std::string& path : files) {
      json.StartObject();
      member("path", path);
      member("sha256", pipeline::sha256_of(path));
      json.EndObject();
    }
    json.EndArray();
  }

  member("plan_file", plan.source().name);
  member("plan", text.substr(0, character_start(text, room)));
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
      member("path", file.name);
      member("text", kept);
      json.EndObject();
    }
    json.EndArray();
  }
  if (is_abridged) {
    json.Key("abridged");
    json.Bool(true);
  }
  json.EndObject();

  // The two objects become one.
  std::string whole = deployment_json(deployment, history.skipped_passes);
  whole.back() = ',';
  return whole.append(buffer.GetString() + 1);
}

} // namespace rql::run
