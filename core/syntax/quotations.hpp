// The user's own words for a node of a plan.
#pragma once

#include <map>
#include <vector>

#include "core/base/source_text.hpp"

namespace rql::syntax {

struct Quotation {
  /// From 1; 0 for what stands nowhere in the text.
  std::int64_t line = 0;
  /// On one line, and abridged if it is long.
  std::string text = {};
};

/// An operation's location is only its sign or its name, where a message puts the caret. This widens it to the whole
/// expression as that was written, whatever passes have since made of the operands.
class Quotations {
public:
  /// Parses the query again, and keeps a reference to it.
  explicit Quotations(const SourceText& query);

  Quotation at(Location location) const;

private:
  std::string_view text_;
  /// With these, the words are those of the expanded text, and the lines those of the query as it was written.
  std::shared_ptr<const Origins> origins_;
  std::vector<std::size_t> line_starts_;
  /// The bytes from `first` up to `second`, by the offset and size of a node's own location.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<std::size_t, std::size_t>> extents_;
};

} // namespace rql::syntax
