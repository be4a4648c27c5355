#include "apps/retractordb/xretractor/config.hpp"

#include <cmath>
#include <cstdlib>
#include <type_traits>

#include <fmt/core.h>
#include <toml++/toml.h>
#include <unistd.h>

#include "core/base/source_text.hpp"

namespace rql::cli {
namespace {

constexpr std::int64_t most_bytes = 1 << 20;
constexpr std::int64_t largest_setting = 1'000'000'000;

Error fault_at(const toml::source_region& region, const std::string& path, std::string message) {
  return {Fault::configuration, std::move(message), {path, region.begin.line, region.begin.column}};
}

toml::table parse(const std::string& path) {
  try {
    return toml::parse(SourceText::read(path, most_bytes).text);
  } catch (const toml::parse_error& error) {
    throw fault_at(error.source(), path, abridged(error.description(), 200));
  } catch (const Error& error) {
    throw Error(Fault::configuration, error.diagnostics());
  }
}

Fraction timeout_in(const toml::node& node, const std::string& path) {
  constexpr double longest = 86'400;
  constexpr std::int64_t steps_in_a_second = 1'000'000;
  const double seconds = node.is_number() ? node.value_or(-1.0) : -1.0;
  if (seconds >= 0 && seconds <= longest) return {std::llround(seconds * steps_in_a_second), steps_in_a_second};
  throw fault_at(node.source(), path,
                 "Configuration error: sources.timeout_s must be a number of seconds from 0 to 86400");
}

void read_storage(run::Storing& storing, const toml::table& file, const std::string& path) {
  if (const toml::node* table = file.get("storage"); table != nullptr && !table->is_table())
    throw fault_at(table->source(), path, "storage must be a table");
  if (const auto directory = file["storage"]["dir"]) {
    if (!directory.is_string()) throw fault_at(directory.node()->source(), path, "storage.dir must be a string");
    storing.default_directory = directory.as_string()->get();
  }
  if (const auto pair = file["storage"]["default_retention"]) {
    const storage::Retention retention{pair[0].value_exact<std::int64_t>().value_or(0),
                                       pair[1].value_exact<std::int64_t>().value_or(-1)};
    if (retention.capacity < 1 || retention.segments < 0 || pair[2])
      throw fault_at(pair.node()->source(), path,
                     "storage.default_retention must be [records in a segment, segments kept], as in [1000, 4]");
    storing.default_retention = retention;
  }
}

void read_into(Configuration& settings, const std::string& path) {
  const toml::table file = parse(path);
  read_storage(settings.storing, file, path);
  if (const auto timeout = file["sources"]["timeout_s"]) settings.device_timeout = timeout_in(*timeout.node(), path);
  const auto read = [&]<class T>(const char* key, T& value, const char* expected) {
    const toml::node* const node = file.at_path(key).node();
    if (node == nullptr) return;
    std::optional<T> found = node->value_exact<T>();
    if constexpr (std::is_same_v<T, std::int64_t>)
      if (found < 1 || found > largest_setting) found.reset();
    if (!found) throw fault_at(node->source(), path, fmt::format("{} must be {}", key, expected));
    value = *found;
  };
  const auto read_number = [&](const char* key, std::int64_t& value) {
    read(key, value, "a whole number from 1 to 1000000000");
  };
  read("paths.lock_dir", settings.lock_directory, "a string");
  read("server.autoname", settings.autoname, "true or false");
  read("service.unrestricted", settings.unrestricted, "true or false");
  read_number("ipc.queue_buffer_seconds", settings.lag_seconds);
  read_number("ipc.min_queue_elements", settings.lag_records);
  read_number("ipc.client_response_max_fails", settings.reply_centiseconds);
  read_number("timing.server_startup_wait_s", settings.startup_seconds);
  read_number("timing.server_startup_poll_ms", settings.startup_poll_milliseconds);
  read_number("timing.query_no_data_timeout_ms", settings.silence_milliseconds);
}

std::string users_directory() {
  const char* named = std::getenv("XDG_CONFIG_HOME");
  if (named != nullptr && *named != '\0') return named;
  const char* home = std::getenv("HOME");
  return std::string(home == nullptr ? "" : home) + "/.config";
}

} // namespace

Configuration read_configuration(const std::optional<std::string>& path) {
  Configuration settings;
  if (path) {
    read_into(settings, *path);
    return settings;
  }
  for (const std::string& directory : {std::string("/etc"), users_directory()})
    if (const std::string file = directory + "/retractor/retractor.toml"; ::access(file.c_str(), F_OK) == 0)
      read_into(settings, file);
  return settings;
}

} // namespace rql::cli
