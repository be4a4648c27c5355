// Where each stream that a query names in FROM lies in its input record. Needs `from_recorded`, and the final fields
// of those streams. Blocks follow the FROM as it was written, so no optimisation changes what a reference means.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include <rql/plan.hpp>

namespace rql {

struct Block {
  Stream stream;
  std::int64_t offset = 0;
  /// Absent where an operator over a sum has mixed the stream's slots with others.
  std::optional<std::int64_t> span;
  /// Whether any mention of the stream lies under a #, so that it cannot be referred to.
  bool interleaved = false;
  std::int64_t mentions = 1;
  /// If the stream gives its field names to a # that is an operand of the outermost operator, where that # starts.
  /// If an operator lays its leftmost mention along an axis, where the first plain one starts.
  std::optional<std::int64_t> named_offset = {};
};

class Blocks {
public:
  explicit Blocks(Stream query) {
    const RqlBlock* given = nullptr;
    std::size_t count = 0;
    width_ = detail::ask<std::int64_t>(&RqlHost::blocks, query.handle(), &given, &count);
    const auto if_any = [](std::int64_t number) { return number >= 0 ? std::optional(number) : std::nullopt; };
    blocks_.reserve(count);
    for (const RqlBlock& each : std::span(given, count)) {
      if (blocks_.size() >= unindexed) later_positions_.emplace(Stream(each.stream), blocks_.size());
      blocks_.push_back({Stream(each.stream), each.offset, if_any(each.span), each.interleaved != 0, each.mentions,
                         if_any(each.named_offset)});
    }
  }

  /// The slots in the input record, without those of the helpers that passes have joined to it.
  std::int64_t width() const { return width_; }

  /// One block for each stream, that of its leftmost mention, from left to right.
  const std::vector<Block>& all() const { return blocks_; }

  /// Null if the stream is not in FROM.
  const Block* find(Stream stream) const {
    for (std::size_t position = 0; position < blocks_.size() && position < unindexed; ++position)
      if (blocks_[position].stream == stream) return &blocks_[position];
    const auto found = later_positions_.find(stream);
    return found != later_positions_.end() ? &blocks_[found->second] : nullptr;
  }

private:
  /// Nearly every FROM is this short, and an index would cost it more than a search.
  static constexpr std::size_t unindexed = 8;

  std::int64_t width_ = 0;
  std::vector<Block> blocks_;
  std::unordered_map<Stream, std::size_t> later_positions_;
};

} // namespace rql
