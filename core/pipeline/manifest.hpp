// What one manifest says, with its keys checked and its paths resolved. No library is loaded yet.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/pipeline/yaml.hpp"

namespace rql::pipeline {

/// A name or a path, and where it was written.
struct Word {
  std::string text;
  Place place = {};
};

struct LibraryEntry {
  std::string path;
  /// Empty for the command line.
  Place mention = {};
  /// Whether it was asked for by name, and so comes from the installation.
  bool is_bundled = false;
  /// The digest that the file must have, in lower case.
  std::optional<Word> sha256 = {};
};

struct PassEntry {
  LibraryEntry library;
  std::optional<Word> switch_name = {};
  /// Switches that the pass reads itself.
  std::vector<Word> consults = {};
  /// Their types are known only once the library is loaded.
  yaml::Node options = {};
  bool required = false;
  std::optional<Word> after = {};
  std::optional<Word> before = {};
};

struct FunctionEntry {
  LibraryEntry library;
  bool replace = false;
  /// Each goes to those of the library's functions that declare it.
  yaml::Node options = {};
};

/// A reader or writer of some formats of file.
struct FormatEntry {
  LibraryEntry library;
  /// If they are given, the library is loaded only when a file needs it.
  std::vector<std::string> extensions = {};
  bool replace = false;
};

struct Removal {
  Word name;
  /// "pass", "function", "source" or "writer"; empty for every plugin of that name.
  std::string kind = {};
};

/// The members are in the order in which they apply.
struct Manifest {
  std::string path;
  /// The paths of the manifests that this one is an overlay of.
  std::vector<Word> extends;
  std::vector<PassEntry> passes;
  std::vector<Removal> remove;
  std::vector<std::pair<Word, PassEntry>> replace;
  std::vector<PassEntry> insert;
  std::vector<FunctionEntry> functions;
  std::vector<FormatEntry> sources;
  std::vector<FormatEntry> writers;
  /// New values for options of passes and functions, by the name of each.
  std::vector<std::pair<Word, yaml::Node>> options;
  std::vector<Word> required;
  std::vector<std::pair<Word, bool>> optimisations;
};

std::string default_manifest_path();

/// The manifest and all that it extends, each once, and each after those that it extends. Throws
/// Error(Fault::configuration).
std::vector<Manifest> read_manifests(const std::string& path);

} // namespace rql::pipeline
