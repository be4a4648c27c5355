// What one compilation keeps track of for the passes that extend the language.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "core/plan/plan.hpp"

namespace rql::host {

/// In lower case.
using MacroNames = std::set<std::string, std::less<>>;

/// A text for some spans of the query, each known by its offset and size.
using TextByLocation = std::map<std::pair<std::uint32_t, std::uint32_t>, std::string>;

struct Pattern;

struct Extensions {
  /// Gives a floating expression with no locations. Throws std::invalid_argument if the text is no expression.
  std::function<plan::NodeId(plan::Plan&, std::string_view)> parse = {};
  /// Throws a BadPattern if the text is no expression.
  Pattern (*parse_pattern)(std::string_view) = nullptr;
  /// The calls that a pass which is still to run expands.
  MacroNames pending_macros = {};
  bool from_is_recorded = false;

  /// Set when a pass makes something that has yet to go through the passes before it.
  bool has_raw_nodes = false;
  std::int64_t helpers = 0;

  // What a pass made takes the location of the user's text that it stands for.

  /// A line of help that says which pass expanded the call that stood there.
  TextByLocation expansions = {};
  /// The stream for which the helpers there were made.
  TextByLocation helped_streams = {};
};

} // namespace rql::host
