#include "core/plan/text_output.hpp"

#include <array>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::plan {
namespace {

constexpr std::size_t piece_bytes = 64 << 10;

} // namespace

TextOutput::TextOutput(Sink sink) : sink_(std::move(sink)), most_kept_(sink_ ? piece_bytes : limits::view_bytes) {}

std::string TextOutput::finish() {
  if (sink_) spill();
  return std::move(text_);
}

void TextOutput::append(std::int64_t number) {
  std::array<char, 20> digits;
  text_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void TextOutput::spill() {
  if (!sink_)
    throw Error(Fault::plan, fmt::format("this view of the plan is larger than the limit of {} MiB", most_kept_ >> 20),
                {}, {"the plain listing and the JSON have no such limit"});
  sink_(text_);
  text_.clear();
}

} // namespace rql::plan
