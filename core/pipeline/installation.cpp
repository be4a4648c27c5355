#include "core/pipeline/installation.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/base/installation.hpp"

namespace rql::pipeline {

std::string_view release() { return RQL_RELEASE; }

std::string data_path(std::string_view relative) {
  return fmt::format("{}/{}/{}", installation_prefix(), RQL_DATA_DIR, relative);
}

std::string bundled_library(std::string_view folder, std::string_view name) {
  return fmt::format("{}/{}/{}/lib{}.so", installation_prefix(), RQL_PLUGIN_DIR, folder, name);
}

std::vector<std::string> bundled_names(std::string_view folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  const std::filesystem::path directory = std::filesystem::path(bundled_library(folder, "")).parent_path();
  for (const auto& entry : std::filesystem::directory_iterator(directory, ignored))
    if (const std::string stem = entry.path().stem(); stem.starts_with("lib")) names.push_back(stem.substr(3));
  return names;
}

} // namespace rql::pipeline
