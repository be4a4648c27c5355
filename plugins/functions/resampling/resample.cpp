// resample(a, interval): changes the rate without aliasing, as scipy.signal.resample_poly does with padtype='edge'.
//
// In principle the rate is raised `up` times by putting zeros between the records, a low-pass filter removes what the
// slower of the two rates cannot hold, and one value in every `down` is kept. In fact only the kept values are
// computed, and each from only the taps that meet a record. Those are every `up`-th, so the taps are stored in `up`
// sets.
//
// If both terms of the ratio are small, a batch has many results for each set, and those are the lanes of a vector.
// Otherwise the lanes are neighbouring taps. The order of the additions differs, so only the ratio decides.
#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <numbers>
#include <vector>

#include <rql/operator.hpp>

#include "../common/fourier.hpp"
#include "../common/kaiser.hpp"
#include "../common/weighing.hpp"
#include "stride.hpp"

namespace {

/// The filter is a sinc with this many lobes on either side, under a Kaiser window of this shape.
constexpr std::int64_t lobes = 10;
constexpr double kaiser_beta = 5;

constexpr std::int64_t largest_term = 200'000;
constexpr std::int64_t largest_small_term = 32;

/// The taps from the middle outward, with a gain of `gain` over both sides.
std::vector<double> half_filter(std::int64_t lobe_width, double gain) {
  std::vector<double> taps(static_cast<std::size_t>(lobes * lobe_width + 1));
  const auto turn = static_cast<std::size_t>(2 * lobe_width);
  const RootsOfUnity roots(turn);
  double total = 0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const double lobe = static_cast<double>(i) / static_cast<double>(lobe_width);
    const double angle = std::numbers::pi * lobe;
    // Between two lobes the rounded angle gives a tap that is not quite 0, so an infinity is never passed over.
    const double sine = 2 * i % turn == 0 ? portable::rounded(portable::sin(angle)) : -roots[i % turn].im;
    const double sinc = i == 0 ? 1 : sine / angle;
    taps[i] = sinc * kaiser(kaiser_beta, lobe / lobes);
    total += i == 0 ? taps[i] : 2 * taps[i];
  }
  for (double& tap : taps) tap *= gain / total;
  return taps;
}

struct DotProduct {
  std::span<const double> taps;
  const double* x;
};

/// Four at once, so that none waits for its own additions. Each has from `shared` taps, which are whole vectors, to a
/// vector more. Its last vector ends with its last tap, and leaves out what has already been added.
Lanes computed(const std::array<DotProduct, lane_count>& products, std::size_t shared) {
  Lanes sums[lane_count];
  for (std::size_t k = 0; k < lane_count; ++k) {
    const auto [taps, x] = products[k];
    const auto last = static_cast<std::int64_t>(taps.size() - lane_count);
    const Mask is_new = Mask{0, 1, 2, 3} + last >= static_cast<std::int64_t>(shared);
    sums[k] = is_new ? load(taps.data() + last) * load(x + last) : Lanes{};
  }
  for (std::size_t i = 0; i < shared; i += lane_count)
    for (std::size_t k = 0; k < lane_count; ++k) sums[k] += load(products[k].taps.data() + i) * load(products[k].x + i);
  double parts[lane_count * lane_count];
  store_transposed(parts, lane_count, sums[0], sums[1], sums[2], sums[3]);
  return with_plain_nan((load(parts) + load(parts + 4)) + (load(parts + 8) + load(parts + 12)));
}

class Resample {
public:
  explicit Resample(rql::Settings settings) : stride_(stride_to_interval(settings)) {
    if (std::max(stride_.numerator(), stride_.denominator()) > largest_term)
      settings.refuse(
          0,
          rql::format("the ratio of the two intervals is {}, and its terms may be at most {}\nthe interval is in "
                      "seconds, so a rate of 16 kHz is 1/16000; for a larger ratio, resample twice or use interpolate",
                      stride_, largest_term));
    up_ = static_cast<std::int64_t>(stride_.denominator());
    lobe_width_ = std::max(up_, static_cast<std::int64_t>(stride_.numerator()));
    reach_ = stride_ == 1 ? 0 : lobes * lobe_width_;
    set_size_ = 2 * reach_ / up_ + 1;
    last_full_set_ = 2 * reach_ % up_;
    if (lobe_width_ <= largest_small_term) settings.takes_all_slots();
  }

  rql::Operation operation() const {
    return {.stride = stride_, .oldest = up_ - 1 - reach_, .newest = reach_, .edges = rql::Edges::repeated};
  }

  void start() {
    std::call_once(shared_->once, [&] { shared_->sets = make_sets(); });
    sets_ = shared_->sets.data();
  }

  void records(rql::Excerpts in, std::span<double> out) {
    const rql::Excerpt x = in.whole();
    const std::size_t count = in.size(), slots = out.size() / count;
    Stepper time(stride_, x.phase() + operation().oldest);
    if (lobe_width_ > largest_small_term) {
      weigh_four_at_a_time(x, time, out);
    } else if (slots >= 4 * lane_count || std::cmp_less(count, 2 * up_)) {
      for (std::size_t i = 0; i < count; ++i, time.advance())
        weigh_rows(taps_at(time), &x[time.record() * slots], slots, &out[i * slots], slots);
    } else {
      weigh_set_by_set(x, time, out, slots);
    }
  }

private:
  /// For the record whose excerpt begins at that time.
  std::span<const double> taps_at(const Stepper& time) const {
    const std::int64_t set = up_ - 1 - time.rest();
    return {sets_ + set * set_size_, static_cast<std::size_t>(set_size_ - (set > last_full_set_ ? 1 : 0))};
  }

  /// The last result may stand in for those that are missing from the last four.
  void weigh_four_at_a_time(const rql::Excerpt& x, Stepper time, std::span<double> out) const {
    const std::size_t shared = static_cast<std::size_t>(set_size_ - 1) / lane_count * lane_count;
    for (std::size_t first = 0; first < out.size(); first += lane_count) {
      std::array<DotProduct, lane_count> products;
      for (std::size_t k = 0; k < lane_count; ++k) {
        products[k] = {taps_at(time), &x[time.record()]};
        if (first + k + 1 < out.size()) time.advance();
      }
      const Lanes results = computed(products, shared);
      if (first + lane_count <= out.size()) {
        store(&out[first], results);
      } else {
        for (std::size_t k = 0; first + k < out.size(); ++k) out[first + k] = results[k];
      }
    }
  }

  void weigh_set_by_set(const rql::Excerpt& x, Stepper time, std::span<double> out, std::size_t slots) {
    const auto up = static_cast<std::size_t>(up_), down = static_cast<std::size_t>(stride_.numerator());
    const std::size_t count = out.size() / slots;
    input_.deal(x.data(), x.size() / slots, slots, down, down + static_cast<std::size_t>(set_size_));
    of_set_.resize((count / up + 1) * slots);
    for (std::size_t first = 0; first < up; ++first, time.advance()) {
      const std::size_t results = (count - first + up - 1) / up;
      input_.weigh(taps_at(time), time.record(), of_set_.data(), results * slots);
      for (std::size_t slot = 0; slot < slots; ++slot)
        for (std::size_t i = 0; i < results; ++i) out[(first + i * up) * slots + slot] = of_set_[i * slots + slot];
    }
  }

  /// The taps are made once for all the slots and threads of a call, and not at all by the compiler.
  struct Shared {
    std::once_flag once;
    std::vector<double> sets;
  };

  /// Set s is for an excerpt whose oldest record lies `reach_ - s` taps before the middle of the filter.
  std::vector<double> make_sets() const {
    if (reach_ == 0) return {1};
    const std::vector<double> half = half_filter(lobe_width_, static_cast<double>(up_));
    std::vector<double> sets(static_cast<std::size_t>(up_ * set_size_));
    for (std::int64_t tap = 0; tap <= 2 * reach_; ++tap)
      sets[static_cast<std::size_t>(tap % up_ * set_size_ + tap / up_)] =
          half[static_cast<std::size_t>(std::abs(tap - reach_))];
    return sets;
  }

  rql::Fraction stride_;
  std::int64_t up_ = 1;
  std::int64_t lobe_width_ = 1;
  std::int64_t reach_ = 0;
  std::int64_t set_size_ = 1;
  /// The sets after this one have a tap less.
  std::int64_t last_full_set_ = 0;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  const double* sets_ = nullptr;
  DealtInput input_;
  std::vector<double> of_set_;
};

} // namespace

RQL_OPERATOR(resample, Resample, rql::arguments("a, interval"),
             rql::summary("Changes the rate, with a filter against aliasing."))
