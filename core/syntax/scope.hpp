// What the parser has to know of definitions: which of them a name calls, and which names are parameters.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/source_text.hpp"

namespace rql::syntax {

struct Signature {
  struct Parameter {
    std::string_view name;
    /// Whether the body reads it in FROM, so that its argument is written as FROM is.
    bool is_stream = false;
  };

  /// The attribute `definition`, of it and of its calls.
  std::int64_t number = 0;
  /// The offset at which its file starts, and the place of its name within that.
  std::uint32_t file = 0;
  Location name = {};
  std::vector<Parameter> parameters = {};
};

/// One for a query and all that it imports.
struct Scope {
  /// In a pattern, any name may stand for a number, as a parameter may in a body.
  bool is_pattern = false;
  /// By name, in lower case, and in the order in which they were read.
  std::unordered_map<std::string, std::deque<Signature>> definitions = {};
  std::int64_t count = 0;
  /// The offset at which the file that is being read starts.
  std::uint32_t file = 0;
  /// The definition whose body is being read, which is not yet among the others.
  Signature* open = nullptr;
  /// The keys of the imports that have been read.
  std::set<std::string> imported = {};

  /// Null if there is none. A file's own definition goes before those of other files, and otherwise the latest wins.
  const Signature* definition(std::string_view name) const;
  /// Null unless a body is being read, and has this one.
  Signature::Parameter* parameter(std::string_view name) const;
};

} // namespace rql::syntax
