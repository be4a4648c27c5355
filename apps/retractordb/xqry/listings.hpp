// Streams and instances, as tables and as YAML.
#pragma once

#include <span>
#include <string>

#include "apps/server/ipc/bus.hpp"
#include "apps/server/ipc/stream_info.hpp"

namespace rql::xqry {

std::string streams_table(std::span<const ipc::StreamInfo> streams);
std::string stream_table(const ipc::StreamInfo& stream);
/// A table for each bus. The instances are in the order of live_instances().
std::string instances_table(std::span<const ipc::Instance> instances);

std::string streams_yaml(std::span<const ipc::StreamInfo> streams);
std::string stream_yaml(const ipc::StreamInfo& stream);
std::string instances_yaml(std::span<const ipc::Instance> instances);

} // namespace rql::xqry
