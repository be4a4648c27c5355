// Where the parts of a large JSON object start, so that each can be loaded alone and blamed by its place.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/base/source_text.hpp"

namespace rql::plan {

struct JsonOutline {
  /// The offset of each member's value.
  std::map<std::string, std::uint32_t, std::less<>> members;
  /// The offset of each object in the long list.
  std::vector<std::uint32_t> items;
};

/// The member `long_list` is an array of any number of objects, and `ignored` may be any JSON. Each of those objects,
/// and every other member, must be small enough to load whole. Throws Error(Fault::syntax).
JsonOutline outline_json(const SourceText& document, std::string_view long_list, std::string_view ignored);

} // namespace rql::plan
