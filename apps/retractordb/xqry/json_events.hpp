// What xqry --jsonl prints: a line of JSON for each event. Those of records are a writer's.
#pragma once

#include <span>

#include "apps/server/ipc/stream_info.hpp"
#include "core/present/printable.hpp"

namespace rql::xqry {

using present::json_string;

std::string pong_event();
std::string streams_event(std::span<const ipc::StreamInfo> streams);
std::string schema_event(const ipc::StreamInfo& stream);
std::string end_event(std::string_view reason);
std::string error_event(std::string_view code, std::string_view message);

} // namespace rql::xqry
