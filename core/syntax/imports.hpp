// The files that a query imports.
#pragma once

#include <map>
#include <vector>

#include "core/base/source_text.hpp"

namespace rql::syntax {

/// What a query may import, beside the files that its source holds already.
struct Importable {
  /// Their paths, by name.
  std::map<std::string, std::string> libraries = {};
  /// Whether it may also name a file. A library always may.
  bool files = false;
};

/// The source with the files that it imports, so that it can be parsed without reading any. Throws
/// Error(Fault::syntax) if one cannot be imported; any other mistake is left for parse() to find.
SourceText with_imports(SourceText source, const Importable& importable);

struct DefinitionSummary {
  std::string name;
  /// As in "x, width = 100ms".
  std::string parameters;
  bool is_select = false;
  /// The comment just above it.
  std::string summary;
};

/// What one file defines, without what it imports. Throws Error(Fault::syntax) at a mistake.
std::vector<DefinitionSummary> definitions_in(SourceText source, const Importable& importable);

} // namespace rql::syntax
