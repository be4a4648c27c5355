#include "apps/retractordb/xqry/listings.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <rql/fraction.hpp>
#include <rql/names.hpp>

#include "core/present/printable.hpp"

namespace rql::xqry {
namespace {

using present::json_string;
using Cells = std::vector<std::string>;

constexpr const char* yaml_opening = "---\napiVersion: xqry/v1\n";

/// A statement may span lines, and a cell may not.
std::string on_one_line(std::string_view text) {
  std::string line;
  for (std::size_t end = 0; (end = text.find_first_of("\r\n")) != std::string_view::npos;) {
    line.append(text.substr(0, end)).push_back(' ');
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n", end), text.size()));
  }
  return present::printable(line.append(text), "\t");
}

/// The first row holds the headings.
std::string table(std::vector<Cells> rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (Cells& row : rows)
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = on_one_line(row[column]);
      widths[column] = std::max(widths[column], present::display_width(row[column]));
    }
  std::string text;
  const auto add = [&](const Cells& row, char filler, const char* joint) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column)
      text.append(row[column]).append(widths[column] - present::display_width(row[column]), filler).append(joint);
    text.append(row.back()).push_back('\n');
  };
  Cells rule(widths.size());
  rule.back().assign(widths.back(), '-');
  add(rows.front(), ' ', " | ");
  add(rule, '-', "-+-");
  for (const Cells& row : std::span(rows).subspan(1)) add(row, ' ', " | ");
  return text;
}

std::string bytes_of(const ipc::StreamInfo& stream) {
  return Fraction::digits(Fraction::Term{stream.count} * value::record_bytes(stream.schema));
}

std::string statement_of(const ipc::StreamInfo& stream) {
  return stream.statement.empty() ? "{not found}" : stream.statement;
}

std::string modes_of(const ipc::Instance& instance) { return instance.modes.empty() ? "N" : instance.modes; }
std::string name_shown(const ipc::Instance& instance) {
  return instance.name.empty() ? std::string(ipc::unnamed) : instance.name;
}

/// Its last directory and its name.
std::string short_path(const std::string& path) {
  const std::string directory = storage::split_path(path).first;
  const std::size_t slash = directory.rfind('/');
  return slash == std::string::npos || slash == 0 ? path : "..." + path.substr(slash);
}

std::string bus_table(std::span<const ipc::Instance> instances) {
  std::vector<Cells> rows{{"SERVER", "PID", "MODE", "QUERY", "STREAMS"}};
  for (const ipc::Instance& instance : instances) {
    const std::vector<std::string>& streams = instance.claims.streams;
    rows.push_back({name_shown(instance), std::to_string(instance.pid), modes_of(instance),
                    instance.plan_path.empty() ? "-" : short_path(instance.plan_path),
                    streams.empty() ? "-" : streams.front()});
    for (std::size_t i = 1; i < streams.size(); ++i) rows.push_back({"", "", "", "", streams[i]});
  }
  const std::string& bus = instances.front().bus;
  return fmt::format("NAMESPACE: {}\n{}MODE: N=normal, R=realtime, F=no-clock, U=until-eof, M=llimitqry, X=xqrywait, "
                     "S=service\n",
                     bus.empty() ? "(default)" : bus, table(std::move(rows)));
}

/// Quoted unless every YAML reader takes it for just this string as it stands.
std::string yaml_string(const std::string& text) {
  constexpr std::array other_meanings{"null", "true", "false", "yes", "no", "on", "off", ".inf", ".nan"};
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  const bool may_be_number = text.find_first_not_of("0123456789abcdefoxABCDEFTZ.:+-_ ") == std::string::npos &&
                             text.find_first_of("0123456789.+") == 0;
  const bool is_plain = !text.empty() && text.find_first_of("-?:,[]{}#&*!|>'\"%@`~=< ") != 0 && !text.ends_with(' ') &&
                        !text.ends_with(':') && !has(": ") && !has(" #") && !may_be_number &&
                        std::ranges::count(other_meanings, lower_case(text)) == 0 && present::printable(text) == text;
  return is_plain ? text : json_string(text);
}

std::string event(std::string_view name, std::string_view members = {}) {
  return fmt::format(R"({{"version":1,"event":"{}"{}{}}})", name, members.empty() ? "" : ",", members) + '\n';
}

} // namespace

std::string streams_table(std::span<const ipc::StreamInfo> streams) {
  std::vector<Cells> rows{{"name", "duration", "size", "count", "location", "cap"}};
  for (const ipc::StreamInfo& stream : streams)
    rows.push_back({stream.name, stream.interval, stream.declared ? "-1" : bytes_of(stream),
                    std::to_string(stream.count), stream.location, std::to_string(stream.capacity)});
  return table(std::move(rows));
}

std::string stream_table(const ipc::StreamInfo& stream) {
  std::vector<Cells> fields{{"field", "type"}};
  for (const value::Field& field : stream.schema)
    fields.push_back({stream.name + '.' + field.name, std::string(name_of(field.shape.type))});
  return table({{"name", "delta", "query"}, {stream.name, stream.interval, statement_of(stream)}}) + '\n' +
         table(std::move(fields));
}

std::string instances_table(std::span<const ipc::Instance> instances) {
  std::string text;
  while (!instances.empty()) {
    const auto on_this_bus =
        static_cast<std::size_t>(std::ranges::count(instances, instances[0].bus, &ipc::Instance::bus));
    text.append(text.empty() ? "" : "\n").append(bus_table(instances.first(on_this_bus)));
    instances = instances.subspan(on_this_bus);
  }
  return text;
}

std::string streams_yaml(std::span<const ipc::StreamInfo> streams) {
  std::string text = fmt::format("{}streams:{}\n", yaml_opening, streams.empty() ? " []" : "");
  for (const ipc::StreamInfo& stream : streams) {
    text += fmt::format("  - name: {}\n    delta: {}\n", yaml_string(stream.name), stream.interval);
    if (!stream.declared) text += fmt::format("    size: {}\n", bytes_of(stream));
    text += fmt::format("    count: {}\n", stream.count);
    if (!stream.location.empty()) text += fmt::format("    location: {}\n", yaml_string(stream.location));
  }
  return text;
}

std::string stream_yaml(const ipc::StreamInfo& stream) {
  std::string text = fmt::format("{}stream:\n  name: {}\n  delta: {}\nquery: {}\nfields:\n", yaml_opening,
                                 yaml_string(stream.name), stream.interval, yaml_string(statement_of(stream)));
  for (const value::Field& field : stream.schema)
    text +=
        fmt::format("  {}:\n    type: {}\n", yaml_string(stream.name + '.' + field.name), name_of(field.shape.type));
  return text;
}

std::string instances_yaml(std::span<const ipc::Instance> instances) {
  std::string text = fmt::format("{}servers:{}\n", yaml_opening, instances.empty() ? " []" : "");
  for (const ipc::Instance& instance : instances) {
    text +=
        fmt::format("  - name: {}\n    namespace: {}\n    pid: {}\n    modes: {}\n", yaml_string(name_shown(instance)),
                    instance.bus.empty() ? "null" : yaml_string(instance.bus), instance.pid, modes_of(instance));
    if (!instance.plan_path.empty()) text += fmt::format("    query: {}\n", json_string(instance.plan_path));
    text += fmt::format("    streams:{}\n", instance.claims.streams.empty() ? " []" : "");
    for (const std::string& stream : instance.claims.streams) text += fmt::format("      - {}\n", yaml_string(stream));
  }
  return text;
}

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
