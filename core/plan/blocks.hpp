// Where each stream that a query names in FROM lies in its input record. Blocks follow the FROM as it was written, so
// no optimisation changes what a reference means.
#pragma once

#include <optional>
#include <vector>

#include "core/plan/layouts.hpp"

namespace rql::plan {

struct Block {
  NodeId stream = NodeId::none;
  std::int64_t offset = 0;
  /// Absent where an operator over a sum has mixed the stream's slots with others.
  std::optional<std::int64_t> span = {};
  /// Whether any mention of the stream lies under a #.
  bool interleaved = false;
  std::int64_t mentions = 1;
  /// If the stream gives its field names to a # that is an operand of the outermost operator, where that # starts.
  /// If an operator lays its leftmost mention along an axis, where the first plain one starts.
  std::optional<std::int64_t> named_offset = {};
};

struct Blocks {
  /// The slots in the whole input record.
  std::int64_t width = 0;
  /// One for each stream, that of its leftmost mention, from left to right.
  std::vector<Block> all;
};

/// Throws std::invalid_argument unless this is a query or a substrate, all of whose FROM's streams exist.
Blocks blocks_of(const Plan& plan, Layouts& layouts, NodeId stream);

} // namespace rql::plan
