// Where the files that come with the programs are, under the installation's prefix.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rql::pipeline {

/// As in "1.1.0".
std::string_view release();

/// A file of share/rql, such as "pipeline.yaml".
std::string data_path(std::string_view relative);

/// The library of a bundled plugin. `folder` is "passes", "functions", "sources" or "writers".
std::string bundled_library(std::string_view folder, std::string_view name);

/// The bundled plugins that are present in one of those folders.
std::vector<std::string> bundled_names(std::string_view folder);

/// The folders in which a bundle is looked for: those of RQL_PLUGIN_PATH, and last the installation's.
std::vector<std::string> bundle_folders();

/// The manifest NAME.yaml or NAME/NAME.yaml in the first of the folders that has one; empty if none has.
std::string find_bundle(std::string_view name, const std::vector<std::string>& folders);

/// The same in bundle_folders(), or else in the Python package that has an entry point of that name.
std::string find_bundle(std::string_view name);

std::vector<std::string> bundle_names();

} // namespace rql::pipeline
