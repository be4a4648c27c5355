// Where each stream that a query names in FROM lies in its input record. Needs `from_recorded`, and the final fields
// of those streams. Blocks follow the FROM as it was written, so no optimisation changes what a reference means.
#pragma once

#include <cstdlib>
#include <optional>
#include <unordered_map>
#include <vector>

#include <rql/plan.hpp>

namespace rql {

struct Block {
  Stream stream;
  std::int64_t offset = 0;
  /// Absent where a window or a reducer over a sum has mixed the stream's slots with others.
  std::optional<std::int64_t> span;
  /// Whether any mention of the stream lies under a #, so that it cannot be referred to.
  bool interleaved = false;
  std::int64_t mentions = 1;
};

class Blocks {
public:
  explicit Blocks(Stream query) {
    const std::vector<Part> parts = measure(query.find<From>(Key::written_from).value_or(query.from()));
    width_ = parts.back().width;
    std::vector<Descent> pending{{parts.size() - 1, {Stream(), 0, width_}, false}};
    while (!pending.empty()) {
      const Descent at = pending.back();
      pending.pop_back();
      descend(parts, at, pending);
    }
  }

  /// The slots in the whole input record.
  std::int64_t width() const { return width_; }

  /// One block for each stream, that of its leftmost mention, from left to right.
  const std::vector<Block>& all() const { return blocks_; }

  /// Null if the stream is not in FROM.
  const Block* find(Stream stream) const {
    const std::size_t position = position_of(stream);
    return position < blocks_.size() ? &blocks_[position] : nullptr;
  }

private:
  /// A subexpression, in postfix order: its last operand is the part just before it.
  struct Part {
    From from;
    std::int64_t width;
    std::size_t first_operand;
  };

  struct Descent {
    std::size_t part;
    Block block;
    bool mixed;
  };

  static std::vector<Part> measure(From top) {
    std::vector<Part> parts;
    fold<std::size_t>(top, [&parts](From from, std::span<const std::size_t> operands) {
      const auto width = [&]() -> std::int64_t {
        switch (from.kind()) {
        case Kind::read: return from.stream().width();
        case Kind::join: return parts[operands[0]].width + parts[operands[1]].width;
        case Kind::slide: return std::abs(from.get<std::int64_t>(Key::length));
        case Kind::reduce: return 1;
        case Kind::interleave:
        case Kind::shift:
        case Kind::decimate:
        case Kind::deinterleave_left:
        case Kind::deinterleave_right: return parts[operands[0]].width;
        // A guess at where a later operator puts its slots could change what a reference means.
        default: detail::fail("it met a FROM operator that is newer than the SDK that it was built with");
        }
      };
      parts.push_back({from, width(), operands.empty() ? 0 : operands[0]});
      return parts.size() - 1;
    });
    return parts;
  }

  void descend(const std::vector<Part>& parts, Descent at, std::vector<Descent>& pending) {
    const Part& part = parts[at.part];
    const Kind kind = part.from.kind();
    if (kind == Kind::read) return add(part.from.stream(), at.block);
    at.mixed |= kind == Kind::slide || kind == Kind::reduce;
    at.block.interleaved |= kind == Kind::interleave;
    Descent left{part.first_operand, at.block, at.mixed};
    Descent right{at.part - 1, at.block, at.mixed};
    if (kind == Kind::join && !at.block.interleaved) {
      right.block.offset += parts[left.part].width;
      for (Descent* side : {&left, &right})
        side->block.span = at.mixed ? std::nullopt : std::optional(parts[side->part].width);
    }
    if (right.part != left.part) pending.push_back(right);
    pending.push_back(left);
  }

  /// The number of blocks, if the stream has none.
  std::size_t position_of(Stream stream) const {
    for (std::size_t position = 0; position < blocks_.size() && position < unindexed; ++position)
      if (blocks_[position].stream == stream) return position;
    const auto found = later_positions_.find(stream);
    return found != later_positions_.end() ? found->second : blocks_.size();
  }

  void add(Stream stream, Block block) {
    const std::size_t position = position_of(stream);
    if (position < blocks_.size()) {
      blocks_[position].interleaved |= block.interleaved;
      ++blocks_[position].mentions;
      return;
    }
    if (position >= unindexed) later_positions_.emplace(stream, position);
    block.stream = stream;
    blocks_.push_back(block);
  }

  /// Nearly every FROM is this short, and an index would cost it more than a search.
  static constexpr std::size_t unindexed = 8;

  std::int64_t width_ = 0;
  std::vector<Block> blocks_;
  std::unordered_map<Stream, std::size_t> later_positions_;
};

} // namespace rql
