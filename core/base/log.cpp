#include "core/base/log.hpp"

#include <cstdlib>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace rql::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("rql", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    const char* level = std::getenv("RQL_LOG");
    made.set_level(level != nullptr ? spdlog::level::from_str(level) : spdlog::level::off);
    return made;
  }();
  return instance;
}

} // namespace

bool enabled() { return logger().should_log(spdlog::level::debug); }

void write(std::string_view line) { logger().debug(line); }

} // namespace rql::log
