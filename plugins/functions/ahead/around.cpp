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

  void records(rql::Excerpts in, std::span<double> out, std::span<std::uint8_t> valid) const {
    const rql::Excerpt x = in.whole();
    const std::int64_t length = length_, size = std::ssize(x), width = channels_ * length;
    for (std::int64_t channel = 0; channel < channels_; ++channel) {
      const double* const values = x.slot(channel).data();
      const std::uint8_t* const marks = x.valid(channel);
      // Slot k of a channel shows x[start + k], and those from `first` to `end` exist.
      for (std::int64_t at = channel * length, start = x.phase() + from_; at < std::ssize(out); at += width, ++start) {
        const std::int64_t first = std::clamp<std::int64_t>(-start, 0, length);
        const std::int64_t end = std::clamp(size - start, first, length);
        if (end - first < length) {
          std::fill_n(&valid[at], first, 0);
          std::fill(valid.begin() + at + end, valid.begin() + at + length, 0);
        }
        if (first == end) continue;
        std::copy_n(values + (start + first), end - first, &out[at + first]);
        if (marks != nullptr) std::copy_n(marks + (start + first), end - first, &valid[at + first]);
      }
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
