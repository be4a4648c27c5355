#include "core/cli/xretractor_config.hpp"

#include <cstdlib>

#include <toml++/toml.h>
#include <unistd.h>

#include "core/base/source_text.hpp"

namespace rql::cli {
namespace {

constexpr std::int64_t most_bytes = 1 << 20;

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

void read_into(run::Storing& storing, const std::string& path) {
  const toml::table file = parse(path);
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

std::string users_directory() {
  const char* named = std::getenv("XDG_CONFIG_HOME");
  if (named != nullptr && *named != '\0') return named;
  const char* home = std::getenv("HOME");
  return std::string(home == nullptr ? "" : home) + "/.config";
}

} // namespace

run::Storing read_configuration(const std::optional<std::string>& path) {
  run::Storing storing;
  if (path) {
    read_into(storing, *path);
    return storing;
  }
  for (const std::string& directory : {std::string("/etc"), users_directory()})
    if (const std::string file = directory + "/retractor/retractor.toml"; ::access(file.c_str(), F_OK) == 0)
      read_into(storing, file);
  return storing;
}

} // namespace rql::cli
