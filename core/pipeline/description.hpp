// What a deployment consists of, as plain data: for `rql plugins`, and for the record kept with each stored result.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/pipeline/deployment.hpp"

namespace rql::pipeline {

struct PluginDescription {
  using Names = std::vector<std::string>;
  /// A fraction is text, as in "1/360".
  using Value = std::variant<bool, std::int64_t, double, std::string>;

  /// "pass", "function", "source", "writer", or "define" for a definition in a library.
  std::string kind;
  std::string name;
  std::string library;
  std::string summary = {};
  /// Empty if it is not known.
  std::string version = {};
  bool is_bundled = false;
  /// Of a library that is not bundled.
  std::string sha256 = {};
  bool enabled = true;
  bool required = false;
  bool works_on_columns = false;
  /// Of a pass that is inexact; otherwise 0.
  double tolerance = 0;
  /// In the order of their declaration.
  std::vector<std::pair<std::string, Value>> options = {};
  /// Of a pass, each with its summary.
  Names macros = {};
  /// A function's form and arguments.
  std::string form = {};
  std::string arguments = {};
  /// What else its kind has: needs, aliases, extensions and so on. The first is the one that best goes with its name.
  std::vector<std::pair<std::string, Names>> lists = {};
};

/// Unless everything is loaded, readers and writers lack their summaries and versions, and the bundled functions that
/// wait for their first use are left out.
enum class Loading { nothing_more, everything };

std::vector<PluginDescription> describe_plugins(const Deployment& deployment, Loading loading);

} // namespace rql::pipeline
