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

struct PassEntry {
  Word library;
  std::optional<Word> switch_name = {};
  /// Switches that the pass reads itself.
  std::vector<Word> consults = {};
  /// Their types are known only once the library is loaded.
  yaml::Node options = {};
  std::optional<Word> after = {};
  std::optional<Word> before = {};
};

struct FunctionEntry {
  Word library;
  bool replace = false;
};

struct SourceEntry {
  Word library;
  /// If they are given, the library is loaded only when a file needs it.
  std::vector<std::string> extensions = {};
  bool replace = false;
};

struct Manifest {
  std::string path;
  /// The path of the manifest that this one is an overlay of.
  std::optional<Word> extends;
  std::vector<std::pair<Word, bool>> optimisations;
  std::vector<PassEntry> passes;
  std::vector<std::pair<Word, PassEntry>> replace;
  std::vector<PassEntry> insert;
  std::vector<FunctionEntry> functions;
  std::vector<SourceEntry> sources;
};

std::string default_manifest_path();

/// The manifest and those that it extends, the innermost first. Throws Error(Fault::configuration).
std::vector<Manifest> read_manifests(const std::string& path);

} // namespace rql::pipeline
