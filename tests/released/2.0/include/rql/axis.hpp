// What the slots of a record stand for, as those of a spectrum stand for frequencies.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include <rql/abi/axis.h>
#include <rql/format.hpp>

namespace rql {

/// A record has all the slots of its first channel, then those of the second, and so on.
struct SlotAxis {
  /// As in "Hz"; empty for plain numbers.
  std::string unit = {};
  double step = 1;
  double start = 0;
  /// If they are not evenly spaced, those of all the slots of a channel. Then `step` and `start` do not count.
  std::vector<double> positions = {};
  std::int64_t channels = 1;
  /// One for each channel, or none. The compiler gives them; an operator need not.
  std::vector<std::string> channel_names = {};

  /// Of slot k of any channel.
  double position(std::size_t k) const {
    if (!positions.empty()) return positions.at(k);
    // Three steps of a tenth are not the 0.3 that a query compares them with, but three tenths are.
    const double rate = std::round(1 / step);
    const double first = std::round(start * rate);
    const bool is_on_grid = rate > 1 && 1 / rate == step && first * step == start;
    return is_on_grid ? (first + static_cast<double>(k)) / rate : start + static_cast<double>(k) * step;
  }

  /// Its number, if it has no name.
  std::string channel_name(std::size_t channel) const {
    return channel_names.empty() ? std::to_string(channel) : channel_names.at(channel);
  }

  /// The axis alone, as for a single channel.
  SlotAxis of_one_channel() const { return {unit, step, start, positions}; }

  /// Whether a record of so many slots can lie along it.
  bool fits(std::int64_t slots) const {
    return channels >= 1 && slots >= channels && slots % channels == 0 &&
           (positions.empty() || std::ssize(positions) == slots / channels) &&
           (channel_names.empty() || std::ssize(channel_names) == channels);
  }

  /// Whether slot k of the whole record is simply at k times the step.
  bool is_plain() const { return start == 0 && positions.empty() && channels == 1; }

  friend bool operator==(const SlotAxis&, const SlotAxis&) = default;
};

/// As the attributes `axis` and `along` hold it: a line for the unit, one for the numbers, and one for each name.
inline std::string text_of_axis(const SlotAxis& axis) {
  std::string text = format("{}\n{} {} {}", axis.unit, axis.channels, axis.start, axis.step);
  for (const double position : axis.positions) text += format(" {}", position);
  for (const std::string& name : axis.channel_names) text += "\n" + name;
  return text;
}

namespace detail {

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
  }
  return parts;
}

} // namespace detail

/// The reverse. Any other text gives nothing.
inline std::optional<SlotAxis> axis_in_text(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const std::vector<std::string_view> lines = detail::split(text, '\n');
  const std::vector<std::string_view> words = detail::split(lines.size() > 1 ? lines[1] : "", ' ');
  const auto read = [](std::string_view word, auto& number) {
    return std::from_chars(word.data(), word.data() + word.size(), number).ec == std::errc();
  };
  SlotAxis axis{.unit = std::string(lines[0])};
  if (words.size() < 3 || !read(words[0], axis.channels) || !read(words[1], axis.start) || !read(words[2], axis.step))
    return std::nullopt;
  for (std::size_t at = 3; at < words.size(); ++at)
    if (!read(words[at], axis.positions.emplace_back())) return std::nullopt;
  for (std::size_t at = 2; at < lines.size(); ++at) axis.channel_names.emplace_back(lines[at]);
  return axis;
}

namespace detail {

/// It points into the axis, which must outlive it.
class AxisForAbi : public RqlAxis {
public:
  explicit AxisForAbi(const SlotAxis& axis)
      : RqlAxis{sizeof(RqlAxis),
                axis.unit.c_str(),
                axis.start,
                axis.step,
                {axis.positions.data(), axis.positions.size()},
                static_cast<std::size_t>(axis.channels),
                nullptr} {
    for (const std::string& name : axis.channel_names) names_.push_back(name.c_str());
    if (!names_.empty()) channel_names = names_.data();
  }
  AxisForAbi(const AxisForAbi&) = delete;
  AxisForAbi& operator=(const AxisForAbi&) = delete;

private:
  std::vector<const char*> names_;
};

inline std::optional<SlotAxis> axis_from_abi(const RqlAxis* given) {
  if (given == nullptr) return std::nullopt;
  SlotAxis axis{given->unit != nullptr ? given->unit : "", given->step, given->start};
  axis.positions.assign(given->positions.data, given->positions.data + given->positions.size);
  axis.channels = static_cast<std::int64_t>(given->channels);
  if (given->channel_names != nullptr)
    axis.channel_names.assign(given->channel_names, given->channel_names + given->channels);
  return axis;
}

} // namespace detail
} // namespace rql
