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

  /// What was copied from the body of a definition is quoted after its call, as in "square(x): v^2".
  Quotation at(Location location) const;

private:
  std::string words_at(Location written) const;

  const SourceText& query_;
  std::vector<std::size_t> line_starts_;
  /// The bytes from `first` up to `second` of its file, by the offset and size of a node's own location.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<std::size_t, std::size_t>> extents_;
};

} // namespace rql::syntax
