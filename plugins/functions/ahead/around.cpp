// around(a, from, to): each slot of a from `from` to `to` records after this one, and NULL beyond the ends of a.
#include <algorithm>
#include <limits>

#include <rql/operator.hpp>

namespace {

class Around {
public:
  explicit Around(rql::Settings settings)
      : from_(offset(settings, 0)), length_(offset(settings, 1) - from_ + 1), channels_(settings.width()) {
    if (length_ < 1) settings.refuse(1, "the end of the excerpt lies before its start\nwrite around(a, -200ms, 400ms)");
    const double step = settings.interval().to_double();
    settings.state_axis({.unit = "s", .step = step, .start = static_cast<double>(from_) * step, .channels = channels_});
  }

  /// Its reach takes in the record itself, so that it begins and ends with its operand.
  rql::Operation operation() const {
    return {.oldest = std::min<std::int64_t>(from_, 0),
            .newest = std::max<std::int64_t>(from_ + length_ - 1, 0),
            .slots = channels_ * length_,
            .edges = rql::Edges::cut,
            .sees_nulls = true};
  }

  void record(rql::Excerpt x, std::span<double> slots, std::span<std::uint8_t> valid) const {
    // Slot k of a channel shows x[start + k], and those from `first` to `end` exist.
    const std::int64_t start = x.phase() + from_;
    const std::int64_t first = std::clamp<std::int64_t>(-start, 0, length_);
    const std::int64_t end = std::clamp(std::ssize(x) - start, first, length_);
    if (end - first < length_) std::ranges::fill(valid, 0);
    for (std::int64_t channel = 0; channel < channels_ && first < end; ++channel) {
      const std::int64_t at = channel * length_ + first;
      std::copy_n(x.slot(channel).begin() + (start + first), end - first, slots.begin() + at);
      if (const std::uint8_t* const marks = x.valid(channel))
        std::copy_n(marks + (start + first), end - first, valid.begin() + at);
      else
        std::fill_n(valid.begin() + at, end - first, 1);
    }
  }

private:
  /// A duration is the nearest number of records.
  static std::int64_t offset(rql::Settings settings, std::size_t i) {
    constexpr std::int64_t farthest = std::numeric_limits<std::int32_t>::max();
    const double records = settings.is_duration(i)
                               ? std::round((settings.fraction(i) / settings.interval()).to_double())
                               : static_cast<double>(settings.whole(i));
    if (std::abs(records) > farthest) settings.refuse(i, rql::format("an offset may be at most {} records", farthest));
    return static_cast<std::int64_t>(records);
  }

  std::int64_t from_;
  std::int64_t length_;
  std::int64_t channels_;
};

} // namespace

RQL_OPERATOR(around, Around, rql::arguments("a, from, to"),
             rql::summary("Each slot's values from one offset to another round each record, side by side."))
