// DEFINE and IMPORT: from a text that has them to one that has not.
#pragma once

#include <map>
#include <vector>

#include "core/base/source_text.hpp"

namespace rql::syntax {

/// What a query may import.
struct Importable {
  /// Their paths, by name.
  std::map<std::string, std::string> libraries = {};
  /// Whether it may also name a file. A library always may.
  bool files = false;
};

/// Takes out each DEFINE and IMPORT, and replaces each call by its body. The result has `origins`, unless there was
/// nothing to do. Statements may be added to its text, and expanded in turn without reading any file again; what came
/// before them stays as it is. Throws Error(Fault::syntax) at the first mistake.
SourceText expand(SourceText source, const Importable& importable = {});

struct DefinitionSummary {
  std::string name;
  /// As in "x, width = 100ms".
  std::string parameters;
  bool is_select = false;
  /// The comment just above it.
  std::string summary;
};

/// What one file defines, without what it imports.
std::vector<DefinitionSummary> definitions_in(SourceText source, const Importable& importable);

} // namespace rql::syntax
