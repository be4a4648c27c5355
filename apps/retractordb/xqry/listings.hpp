// Streams and instances as tables and as YAML, and the events of JSON Lines other than records, which are a writer's.
#pragma once

#include <span>
#include <string>

#include "apps/server/ipc/bus.hpp"
#include "apps/server/ipc/message.hpp"

namespace rql::xqry {

std::string streams_table(std::span<const ipc::StreamInfo> streams);
std::string stream_table(const ipc::StreamInfo& stream);
/// A table for each bus. The instances are in the order of live_instances().
std::string instances_table(std::span<const ipc::Instance> instances);

std::string streams_yaml(std::span<const ipc::StreamInfo> streams);
std::string stream_yaml(const ipc::StreamInfo& stream);
std::string instances_yaml(std::span<const ipc::Instance> instances);

std::string pong_event();
std::string streams_event(std::span<const ipc::StreamInfo> streams);
std::string schema_event(const ipc::StreamInfo& stream);
std::string end_event(std::string_view reason);
std::string error_event(std::string_view code, std::string_view message);

} // namespace rql::xqry
