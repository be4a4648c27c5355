#include "core/engine/operations/workspace.hpp"

namespace rql::engine {
namespace {

/// A pattern with a longer period is worked out for each batch instead of being kept.
constexpr std::int64_t longest_period = 1 << 14;

void fill_steps(std::uint32_t* steps, std::size_t count, Ratio ratio, std::int64_t phase, std::int64_t first) {
  const auto whole = static_cast<std::uint32_t>(ratio.operand / ratio.result);
  const auto part = static_cast<std::uint64_t>(ratio.operand % ratio.result);
  const auto period = static_cast<std::uint64_t>(ratio.result);
  auto remainder = static_cast<std::uint64_t>((Wide{first} * ratio.operand + phase) % ratio.result);
  std::uint32_t step = 0;
  for (std::size_t row = 0; row < count; ++row) {
    steps[row] = step;
    remainder += part;
    const bool carries = remainder >= period;
    step += whole + (carries ? 1 : 0);
    remainder -= carries ? period : 0;
  }
}

} // namespace

const std::uint8_t* Workspace::mask_of(const Slice& slice, std::size_t count) {
  if (slice.valid != nullptr) return slice.valid;
  if (ones_.empty() || ones_.back().size() < count) ones_.emplace_back(2 * count, 1);
  return ones_.back().data();
}

const std::uint32_t* Workspace::steps(Ratio ratio, std::int64_t phase, Range range) {
  const auto count = static_cast<std::size_t>(range.size()) + 1;
  if (ratio.result > longest_period) {
    auto* const steps = scratch<std::uint32_t>(count);
    fill_steps(steps, count, ratio, phase, range.first);
    return steps;
  }
  Pattern& pattern = patterns_[{ratio.operand, ratio.result, phase}];
  if (const std::size_t size = ratio.result + count; pattern.size < size) {
    fill_steps(pattern.steps.reserve<std::uint32_t>(size, budget), size, ratio, phase, 0);
    pattern.size = size;
  }
  return pattern.steps.data<std::uint32_t>() + range.first % ratio.result;
}

} // namespace rql::engine
