// A recursive filter, as a cascade of second-order sections.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <rql/columns.hpp>

#include "../common/lanes.hpp"
#include "../common/subnormal.hpp"

/// (b0 + b1/z + b2/z²) / (1 + a1/z + a2/z²), in direct form I. There one result needs only a product and a difference
/// more than the last, which is the least that a processor must do in turn. By default it changes nothing.
template <class Number>
struct alignas(sizeof(Number)) Biquad {
  Number b0 = Number{} + 1, b1{}, b2{}, a1{}, a2{};
  Number x1{}, x2{}, y1{}, y2{};

  Number step(Number x) {
    const Number y = b1 * x1 + b2 * x2 + b0 * x - a2 * y2 - a1 * y1;
    x2 = x1, x1 = x, y2 = y1, y1 = y;
    return y;
  }

  /// The other lanes keep their memory.
  Number step_where(MaskOf<Number> exists, Number x) {
    const Biquad before = *this;
    const Number y = step(x);
    x2 = exists ? x2 : before.x2, x1 = exists ? x1 : before.x1;
    y2 = exists ? y2 : before.y2, y1 = exists ? y1 : before.y1;
    return y;
  }

  void remember(const Biquad& other) { x1 = other.x1, x2 = other.x2, y1 = other.y1, y2 = other.y2; }
};

using Section = Biquad<double>;

/// Silence is looked for after fixed numbers of values, not after each batch, which may be cut anywhere.
inline constexpr std::size_t values_between_checks = 512;

inline bool is_silent(double y1, double y2) { return std::abs(y1) < silence && std::abs(y2) < silence; }

class Cascade {
public:
  /// The sections that fill a vector come first. There they see only finite values other than -0, and change no bit.
  explicit Cascade(std::vector<Section> sections) : sections_(std::move(sections)) {
    while (sections_.size() % lane_count != 0 && sections_.size() % (2 * lane_count) != 1)
      sections_.emplace(sections_.begin());
  }

  /// Rows that are NULL or not finite give NULL. The filter steps over a few. Many are taken out first and put back.
  void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    const double* const x = in.data();
    double* const y = out.data();
    std::int64_t is_plain = 1;
    for (std::size_t i = 0; i < in.size(); ++i) is_plain &= std::int64_t{std::isfinite(y[i] = x[i] + 0.0)};
    if (is_plain != 0 && in.valid() == nullptr) return filter(y, in.size());

    std::uint8_t* const valid = out.valid();
    if (in.valid() != nullptr) std::copy_n(in.valid(), in.size(), valid);
    if (is_plain == 0)
      for (std::size_t i = 0; i < in.size(); ++i) valid[i] &= std::uint8_t{std::isfinite(x[i])};
    if (has_few_gaps(valid, in.size())) {
      for (std::size_t first = 0, end = 0; first < in.size(); first = end + 1) {
        end = next_null(valid, first, in.size());
        filter(y + first, end - first);
      }
      return;
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < in.size(); kept += valid[i++]) y[kept] = x[i] + 0.0;
    filter(y, kept);
    for (std::size_t i = in.size(); i-- > 0;) y[i] = y[kept -= valid[i]];
  }

  /// In place. The values must be finite.
  [[gnu::noinline]] void filter(double* values, std::size_t count) {
    in_four_lanes([=, this] { run_all(values, count); });
  }

  void restart() {
    until_check_ = values_between_checks;
    for (Section& each : sections_) each.remember({});
  }

private:
  static bool has_few_gaps(const std::uint8_t* valid, std::size_t count) {
    std::uint32_t gaps = 0;
    for (std::size_t i = 0; i < count; ++i) gaps += valid[i] ^ 1U;
    return gaps <= count / 64;
  }

  void run_all(double* values, std::size_t count) {
    while (count > 0) {
      const std::size_t part = std::min(count, until_check_);
      std::size_t k = 0;
      for (; k + 2 * lane_count <= sections_.size(); k += 2 * lane_count) run_in_lanes<2>(&sections_[k], values, part);
      for (; k + lane_count <= sections_.size(); k += lane_count) run_in_lanes<1>(&sections_[k], values, part);
      if (k < sections_.size()) run_one(sections_[k], values, values + part);
      values += part;
      count -= part;
      until_check_ -= part;
      if (until_check_ != 0) continue;
      until_check_ = values_between_checks;
      for (Section& each : sections_)
        if (is_silent(each.y1, each.y2)) each.y1 = each.y2 = 0;
    }
  }

  static void run_one(Section& section, double* first, const double* last) {
    Section local = section;
    // With two steps to a round, no result has to change registers before the next can use it.
    for (; last - first >= 2; first += 2) first[0] = local.step(first[0]), first[1] = local.step(first[1]);
    if (first != last) *first = local.step(*first);
    section = local;
  }

  /// Four sections in the lanes of a vector, as fast as one. Each needs the results of the one before it, so it works
  /// four values behind: by then they have had time to change lanes.
  ///
  ///     step t      lane 0: value t + 12     lane 1: value t + 8      lane 2: value t + 4      lane 3: value t
  ///
  /// The values before and after that slanted band go through the same arithmetic one at a time. A lane may have a
  /// `depth` of two sections, since each must wait for its own last result and the other can fill that time.
  template <std::size_t depth>
  static void run_in_lanes(Section* sections, double* values, std::size_t count) {
    constexpr std::size_t lag = 4;
    constexpr std::size_t lead[] = {3 * lag, 2 * lag, lag, 0};
    if (count <= lane_count * lag) {
      for (std::size_t k = 0; k < depth * lane_count; ++k) run_one(sections[k], values, values + count);
      return;
    }
    for (std::size_t k = 0; k < depth * lane_count; ++k) run_one(sections[k], values, values + lead[k / depth]);

    const auto gathered = [](const Section* first) {
      const auto gather = [=](double Section::* member) {
        return Lanes{first[0].*member, first[depth].*member, first[2 * depth].*member, first[3 * depth].*member};
      };
      return Biquad<Lanes>{gather(&Section::b0), gather(&Section::b1), gather(&Section::b2),
                           gather(&Section::a1), gather(&Section::a2), gather(&Section::x1),
                           gather(&Section::x2), gather(&Section::y1), gather(&Section::y2)};
    };
    Biquad<Lanes> one = gathered(sections), other = gathered(sections + depth - 1);
    const auto inputs_at = [&](std::size_t t) {
      return Lanes{values[t + lead[0]], values[t + lead[1]], values[t + lead[2]], values[t]};
    };
    Lanes now = inputs_at(0), next = inputs_at(1), later = inputs_at(2), last = inputs_at(3);
    const std::size_t steps = count - lane_count * lag;
    for (std::size_t t = 0; t < steps; ++t) {
      const Lanes y = depth == 1 ? one.step(now) : other.step(one.step(now));
      values[t] = y[3];
      now = next, next = later, later = last;
      last = __builtin_shufflevector(y, in_all_lanes(values[t + lane_count * lag]), 4, 0, 1, 2);
    }

    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      double* const rest = values + steps + lead[lane];
      rest[0] = now[lane], rest[1] = next[lane], rest[2] = later[lane], rest[3] = last[lane];
      const auto finish = [&](Section& section, const Biquad<Lanes>& all) {
        section.x1 = all.x1[lane], section.x2 = all.x2[lane], section.y1 = all.y1[lane], section.y2 = all.y2[lane];
        run_one(section, rest, values + count);
      };
      finish(sections[lane * depth], one);
      if (depth == 2) finish(sections[lane * depth + 1], other);
    }
  }

  /// Groups of four, and perhaps one more.
  std::vector<Section> sections_;
  std::size_t until_check_ = values_between_checks;
};
