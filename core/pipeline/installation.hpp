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

} // namespace rql::pipeline
