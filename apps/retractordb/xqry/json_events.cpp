#include "apps/retractordb/xqry/json_events.hpp"

#include <fmt/format.h>

#include "core/present/printable.hpp"

namespace rql::xqry {
namespace {

std::string event(std::string_view name, std::string_view members = {}) {
  return fmt::format(R"({{"version":1,"event":"{}"{}{}}})", name, members.empty() ? "" : ",", members) + '\n';
}

} // namespace

std::string pong_event() { return event("pong"); }

std::string streams_event(std::span<const ipc::StreamInfo> streams) {
  std::vector<std::string> items;
  for (const ipc::StreamInfo& stream : streams)
    items.push_back(fmt::format(R"({{"name":{},"delta":{}}})", json_string(stream.name), json_string(stream.interval)));
  return event("streams", fmt::format(R"("streams":[{}])", fmt::join(items, ",")));
}

std::string schema_event(const ipc::StreamInfo& stream) {
  std::vector<std::string> fields;
  for (const value::Field& field : stream.schema)
    fields.push_back(fmt::format(R"({{"name":{},"type":"{}","count":{}}})", json_string(field.name),
                                 name_of(field.shape.type), field.count));
  return event("schema",
               fmt::format(R"("stream":{},"delta":{},"query":{},"fields":[{}])", json_string(stream.name),
                           json_string(stream.interval), json_string(stream.statement), fmt::join(fields, ",")));
}

std::string end_event(std::string_view reason) { return event("end", "\"reason\":" + json_string(reason)); }

std::string error_event(std::string_view code, std::string_view message) {
  return event("error", fmt::format(R"("code":{},"message":{})", json_string(code), json_string(message)));
}

} // namespace rql::xqry
