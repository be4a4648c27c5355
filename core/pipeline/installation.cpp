#include "core/pipeline/installation.hpp"

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include <fmt/core.h>

#include "core/base/installation.hpp"
#include "core/host/python.hpp"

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
    if (const std::string stem = entry.path().stem(); entry.path().extension() == ".py") {
      names.push_back(stem);
    } else if (stem.starts_with("lib")) {
      names.push_back(stem.substr(3));
    }
  return names;
}

std::vector<std::string> bundle_folders() {
  std::vector<std::string> folders;
  if (const char* const path = std::getenv("RQL_PLUGIN_PATH")) {
    std::istringstream parts(path);
    // An empty part does not stand for the working directory, from which nothing is loaded unasked.
    for (std::string folder; std::getline(parts, folder, ':');)
      if (!folder.empty()) folders.push_back(folder);
  }
  folders.push_back(fmt::format("{}/{}/bundles", installation_prefix(), RQL_PLUGIN_DIR));
  return folders;
}

std::string find_bundle(std::string_view name, const std::vector<std::string>& folders) {
  if (name.find_first_of("/.") != std::string_view::npos) return {};
  std::error_code ignored;
  for (const std::string& folder : folders)
    for (const std::string& file :
         {fmt::format("{}/{}.yaml", folder, name), fmt::format("{0}/{1}/{1}.yaml", folder, name)})
      if (std::filesystem::is_regular_file(file, ignored)) return file;
  return {};
}

std::string find_bundle(std::string_view name) {
  if (std::string found = find_bundle(name, bundle_folders()); !found.empty()) return found;
  if (name.empty() || name.find_first_of("/.") != std::string_view::npos) return {};
  const std::string folder = host::python_bundle_folder(std::string(name));
  return folder.empty() ? "" : find_bundle(name, {folder});
}

std::vector<std::string> bundle_names() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const std::string& folder : bundle_folders())
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
      if (std::string name = entry.path().stem(); !find_bundle(name, {folder}).empty())
        names.push_back(std::move(name));
  return names;
}

} // namespace rql::pipeline
