#include "core/run/provenance.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/base/utf8.hpp"
#include "core/plan/streams.hpp"
#include "core/present/printable.hpp"
#include "core/run/deployment_json.hpp"
#include "core/run/sources.hpp"

namespace rql::run {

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

  member("plan_file", plan.source().name);
  member("plan", text.substr(0, character_start(text, room)));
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
