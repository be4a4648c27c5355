#include "core/engine/column.hpp"

namespace rql::engine {

const host::PreparedCall* Column::prepared() const {
  return std::visit(
      [](const auto& each) -> const host::PreparedCall* {
        if constexpr (requires { each.prepared; }) return each.prepared.get();
        return nullptr;
      },
      recipe);
}

const host::PreparedCall::Slots* Column::taken_slots() const {
  const host::PreparedCall* const call = prepared();
  if (call == nullptr || !call->slots().takes_all) return nullptr;
  // An aggregate that needs its whole block is prepared anew for each length, and may choose otherwise for each.
  return is<recipe::Gather>() && !call->ends_early() ? nullptr : &call->slots();
}

Reach Column::reach(std::size_t operand) const {
  if (is_gate(operand)) return {.offset = operands[operand].offset};
  Reach result;
  if (const auto* const resample = as<recipe::Resample>())
    result = {resample->ratio, resample->phase, resample->phase};
  else if (const auto* const interleave = as<recipe::Interleave>())
    result = interleave_reach(interleave->left, operand);
  else if (const auto* const window = as<recipe::Window>())
    result = {{window->step}, 1 - window->rows};
  else if (const auto* const whole = as<recipe::WholeWindow>())
    result = {{}, 1 - whole->rows};
  else if (const auto* const operate = as<recipe::Operate>())
    result = operate->reach;
  else if (const auto* const pad = as<recipe::Pad>())
    result = {{}, pad->shift, pad->shift};
  else if (is<recipe::Flatten>())
    result.ratio.result = std::ssize(operands) * operands[0].width;
  result.offset = operands[operand].offset;
  return result;
}

const Bounds* Column::bounds() const {
  if (const auto* const gather = as<recipe::Gather>()) return gather->bounds.stream ? &gather->bounds : nullptr;
  if (const auto* const pad = as<recipe::Pad>()) return &pad->bounds;
  const auto* const operate = as<recipe::Operate>();
  return operate != nullptr ? &operate->bounds : nullptr;
}

Range Column::reads(std::size_t operand, Range range, std::int64_t end) const {
  const Range read = reach(operand).of(range);
  const Bounds* const limits = bounds();
  if (limits == nullptr || range.empty() || is_gate(operand)) return read;
  const std::int64_t offset = operands[operand].offset;
  const std::int64_t first = limits->first + offset;
  end = end == endless ? endless : std::max(end + offset, first);
  return {std::clamp(read.first, first, end), std::clamp(read.end, first, end)};
}

std::int64_t Column::start_for(std::int64_t index) const {
  if (const auto* const recur = as<recipe::Recur>())
    return recur->may_jump ? std::max(recur->first, recur->frame_of(index) - recur->frames.warm_up) : recur->first;
  if (const auto* const gather = as<recipe::Gather>())
    return std::max(gather->bounds.first, gather->blocks ? gather->first_of(index) : 0);
  const auto* const summarise = as<recipe::Summarise>();
  if (summarise == nullptr) return index;
  const WindowEnds& windows = summarise->windows;
  return std::max(summarise->first, std::min(index, windows.start_of(windows.from(index))));
}

} // namespace rql::engine
