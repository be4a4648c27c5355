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
  /// Each is a name and its aliases. If any are given, the library is loaded only when a query calls one.
  std::vector<std::vector<std::string>> provides = {};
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
  std::string text;
  /// The paths of the manifests that this one is an overlay of.
  std::vector<Word> extends;
  /// Whether it lists all the passes, as opposed to being an overlay.
  bool is_whole = false;
  std::vector<PassEntry> passes;
  /// They take the place of all earlier ones. A whole manifest that lists none has those of the default.
  std::optional<std::vector<PassEntry>> column_passes;
  std::vector<Removal> remove;
  std::vector<std::pair<Word, PassEntry>> replace;
  std::vector<PassEntry> insert;
  std::vector<FunctionEntry> functions;
  std::vector<FormatEntry> sources;
  std::vector<FormatEntry> writers;
  /// The paths of files of definitions. A query imports one by its stem.
  std::vector<std::string> libraries;
  /// New values for options of passes and functions, by the name of each.
  std::vector<std::pair<Word, yaml::Node>> options;
  std::vector<Word> required;
  /// Where `optimisations: false` turns every switch off, if it does.
  std::optional<Place> no_optimisations;
  std::vector<std::pair<Word, bool>> optimisations;
};

std::string default_manifest_path();

/// What "default", a file's path or a bundle's name stands for. A path starts at `folder`, and goes before a bundle.
std::string manifest_path(const std::string& name, const std::string& folder = {});

/// The manifests of these names and all that they extend, each once, and each after those that it extends. Throws
/// Error(Fault::configuration).
std::vector<Manifest> read_manifests(const std::vector<std::string>& names);

} // namespace rql::pipeline
