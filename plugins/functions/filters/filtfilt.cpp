// filtfilt(f) and steady(f). The pass resolveFilterCalls rewrites both, from the facts of the filters in f, into the
// calls here: filtfilt(x, taps, sections) and steady(x, gain).
//
// To run a filter backward one must start at the end, but it is enough to start so far ahead that it has forgotten
// where by the time it arrives. That distance is the `margin`. So time is cut into frames at fixed indices, and each is
// filtered by itself, forward and backward, with a margin on either side:
//
//     | margin |      frame      | margin |
//     ------------------------------------>
//              <---------------------------
//
// Where the input ends within the margin, it is extended as scipy.signal.sosfiltfilt does it, by a copy of its last
// values turned by 180°. Each pass starts as if its first value had always been.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <rql/operator.hpp>
#include <rql/recurrence.hpp>

#include "cascade.hpp"
#include "convolution.hpp"

namespace {

void require_filter(rql::Settings settings) {
  if (settings.size() == 0)
    settings.refuse("this call holds no filter\nwrite it in the list, round a filter, as in SELECT filtfilt(lowpass(x, "
                    "10))\nthe manifest must list the pass resolveFilterCalls");
}

/// Of the pole that is furthest from 0.
double pole_radius(const Section& section) {
  const double discriminant = section.a1 * section.a1 - 4 * section.a2;
  return discriminant < 0 ? std::sqrt(section.a2) : (std::abs(section.a1) + std::sqrt(discriminant)) / 2;
}

class BothWays {
public:
  explicit BothWays(rql::Settings settings) {
    require_filter(settings);
    const std::span<const double> taps = settings.list(0);
    taps_.assign(taps.rbegin(), taps.rend());
    gain_ = std::accumulate(taps.begin(), taps.end(), 0.0);
    if (settings.size() > 1) read_sections(settings);

    const auto count_without = [&](double Section::* term) { return std::ranges::count(sections_, 0.0, term); };
    const std::int64_t order = std::ssize(taps_) - 1 + 2 * std::ssize(sections_) -
                               std::min(count_without(&Section::b2), count_without(&Section::a2));
    extension_ = 3 * (order + 1);
    margin_ = extension_ + 1 + time_to_forget(settings);
    frame_size_ = std::max<std::int64_t>(2 * margin_, 64);
    settings.will_hold(2 * (frame_size_ + 4 * margin_) * sizeof(double));
  }

  rql::Operation operation() const {
    const std::int64_t reach = frame_size_ - 1 + margin_;
    return {.oldest = -reach, .newest = reach, .edges = rql::Edges::cut, .sees_nulls = true};
  }

  void records(rql::Excerpts in, std::span<double> out, std::span<std::uint8_t> valid) {
    const rql::Excerpt x = in.whole();
    const std::int64_t first = x.index() + x.phase();
    for (std::int64_t done = 0; done < std::ssize(out);) {
      const std::int64_t frame = (first + done) / frame_size_ * frame_size_;
      if (std::exchange(frame_, frame) != frame) filter_frame(x);
      const std::int64_t end = std::min(frame + frame_size_ - first, std::ssize(out));
      for (; done < end; ++done) {
        valid[done] = exists(x, x.phase() + done);
        out[done] = valid[done] != 0 ? with_plain_nan(values_[newest_ - first - done]) : 0;
      }
    }
  }

private:
  static bool exists(const rql::Excerpt& x, std::int64_t at) { return x.has(at) && std::isfinite(x[at]); }

  void read_sections(rql::Settings settings) {
    const std::span<const double> all = settings.list(1);
    if (all.size() % 6 != 0) settings.refuse(1, "each section needs six numbers");
    for (const double* c = all.data(); c != all.data() + all.size(); c += 6) {
      const Section& each =
          sections_.emplace_back(Section{c[0] / c[3], c[1] / c[3], c[2] / c[3], c[4] / c[3], c[5] / c[3]});
      if (!(pole_radius(each) < 1)) settings.refuse("this filter never settles, so it cannot be run both ways");
      gain_ *= (each.b0 + each.b1 + each.b2) / (1 + each.a1 + each.a2);
    }
  }

  /// The records in which the slowest pole decays below 1e-12. Poles that lie close together take a little longer.
  std::int64_t time_to_forget(rql::Settings settings) const {
    constexpr double longest = 1 << 25;
    double radius = 0;
    for (const Section& each : sections_) radius = std::max(radius, pole_radius(each));
    const double records = radius == 0 ? 0 : (28 + 2 * static_cast<double>(sections_.size())) / -std::log(radius);
    if (records > longest)
      settings.refuse(
          rql::format("this filter takes {} records to settle, and the limit is {}\nlower the rate with resample first",
                      static_cast<std::int64_t>(std::min(records, 1e18)), static_cast<std::int64_t>(longest)));
    return static_cast<std::int64_t>(records);
  }

  /// All that it reads lies within the reach of each record of the frame.
  void filter_frame(const rql::Excerpt& x) {
    // These are positions in x. NULLs at the start count as lying before the input.
    const std::int64_t wanted_first = frame_ - margin_ - x.index();
    const std::int64_t wanted_end = frame_ + frame_size_ + margin_ - x.index();
    const std::int64_t end = std::min(wanted_end, std::ssize(x));
    std::int64_t first = std::max<std::int64_t>(wanted_first, 0);
    while (first < end && !exists(x, first)) ++first;
    if (first == end) return;

    const std::int64_t extension = std::min(extension_, end - first - 1);
    const std::int64_t before = first > wanted_first ? extension : 0;
    const std::int64_t after = end < wanted_end ? extension : 0;
    values_.resize(before + end - first + after);
    double* const oldest = values_.data() + before;
    double* const newest = oldest + (end - first - 1);
    double held = 0;
    for (std::int64_t at = first; at < end; ++at) oldest[at - first] = held = exists(x, at) ? x[at] : held;
    for (std::int64_t k = 1; k <= before; ++k) oldest[-k] = 2 * *oldest - oldest[k];
    for (std::int64_t k = 1; k <= after; ++k) newest[k] = 2 * *newest - newest[-k];

    filter_forward();
    newest_ = x.index() + end - 1 + after;
    std::ranges::reverse(values_);
    values_.resize(std::min(newest_ - frame_ + 1, std::ssize(values_)));
    filter_forward();
  }

  /// A filter that has always seen one value adds its gain times that to what it makes of the rest from rest.
  void filter_forward() {
    const double level = values_.front();
    if (taps_.size() == 1) {
      for (double& value : values_) value = taps_[0] * (value - level);
    } else {
      history_.assign(taps_.size() - 1, 0);
      for (const double value : values_) history_.push_back(value - level);
      weigh_rows(
          taps_, [oldest = history_.data()](std::size_t k) { return oldest + k; }, values_.data(), values_.size());
    }
    Cascade(sections_).filter(values_.data(), values_.size());
    for (double& value : values_) value += gain_ * level;
  }

  /// That of the oldest value first.
  std::vector<double> taps_;
  std::vector<Section> sections_;
  /// At 0 Hz.
  double gain_;
  std::int64_t extension_, margin_, frame_size_;

  /// The first index of the frame in hand, and its results from the index `newest_` back.
  std::int64_t frame_ = -1;
  std::int64_t newest_ = 0;
  std::vector<double> values_;
  std::vector<double> history_;
};

/// The first finite value, times a gain.
struct FirstLevel {
  explicit FirstLevel(rql::Settings settings) {
    require_filter(settings);
    gain = settings.number(0);
  }

  double step(double x) {
    if (!has_level && std::isfinite(x)) level = gain * x, has_level = true;
    return level;
  }

  double gain;
  double level = 0;
  bool has_level = false;
};

} // namespace

RQL_OPERATOR(filtfilt, BothWays, rql::arguments("f"),
             rql::summary("The filter f, or a chain of them, run forward and backward so that it delays nothing."))

RQL_RECURRENCE(steady, FirstLevel, rql::arguments("f"),
               rql::summary("The filter f, or a chain of them, started as if its first value had always been."))
