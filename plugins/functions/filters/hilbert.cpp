// hilbert(x : w): x shifted by 90°, from the records within w on either side.
//
// The ideal filter weighs the record k before by 2 / (pi k) if k is odd, and by 0 if it is even. A Kaiser window ends
// it. Its shape leaves an error of about 1e-4 at frequencies over 2 / w from 0 and from half the rate.
//
// A wide one is applied by Fourier transforms, whose frames lie at fixed indices. The rounding of a result then depends
// on some older records too, which the operator declares as part of its reach.
#include <numbers>
#include <vector>

#include <rql/operator.hpp>

#include "../common/kaiser.hpp"
#include "../common/weighing.hpp"
#include "framed.hpp"

namespace {

class Hilbert {
public:
  explicit Hilbert(rql::Settings settings) : width_(settings.width()), reach_(width_ - 1 + width_ % 2) {
    constexpr std::int64_t widest = 1 << 18;
    if (width_ < 1 || width_ > widest) settings.refuse(rql::format("the width must be from 1 to {} records", widest));
    // Half of the taps are 0, which saves work only if they are applied directly.
    if (std::cmp_greater_equal(width_, FramedConvolution::least_taps))
      frame_ = static_cast<std::int64_t>(FramedConvolution::longest_frame(span()));
    settings.will_hold(frame_ != 0 ? FramedConvolution::bytes(span()) : width_ * sizeof(double));
  }

  rql::Operation operation() const {
    return {.oldest = -reach_ - warm_up(), .newest = reach_, .edges = rql::Edges::repeated, .sees_nulls = frame_ != 0};
  }

  void start() {
    constexpr double beta = 9;
    for (std::int64_t k = reach_; k >= -reach_; k -= 2) {
      const auto age = static_cast<double>(k);
      taps_.push_back(2 / (std::numbers::pi * age) * kaiser(beta, age / static_cast<double>(width_ + 1)) /
                      kaiser(beta, 0));
    }
    if (frame_ == 0) return;
    std::vector<double> all(span());
    for (std::size_t k = 0; k < taps_.size(); ++k) all[span() - 1 - 2 * k] = taps_[k];
    framed_.emplace(all);
  }

  void records(rql::Excerpts in, std::span<double> out, std::span<std::uint8_t> valid) {
    const rql::Excerpt x = in.whole();
    if (!framed_) return weigh_rows(taps_, x.data(), 2, out.data(), out.size());

    // These are positions in x: of the newest value that the first result reads, and of the next for the filter.
    const std::int64_t newest = x.phase() + reach_;
    std::int64_t next = newest;
    if (std::exchange(next_index_, x.index() + std::ssize(x)) != x.index() + newest) {
      framed_->restart();
      next = 3 * frame_ - 1 - ((x.index() - 1) % frame_ + frame_) % frame_;
    }
    const std::span read = std::span(x).subspan(next - 2 * frame_);
    const bool is_plain = are_finite(read.data(), read.size());
    if (!is_plain) {
      finite_.resize(read.size());
      std::ranges::transform(read, finite_.begin(), [](double value) { return std::isfinite(value) ? value : 0; });
    }
    const double* const values = (is_plain ? read.data() : finite_.data()) + 2 * frame_;
    unwanted_.resize(newest - next);
    framed_->filter(values, unwanted_.data(), unwanted_.size());
    framed_->filter(values + unwanted_.size(), out.data(), out.size());
    mark_spoilt(x, out, valid);
  }

private:
  std::size_t span() const { return static_cast<std::size_t>(2 * reach_ + 1); }

  /// A result depends on the transforms of frames that begin within its span, each of which reads the two frames before
  /// it. One more frame lets a restart begin at a multiple of the frame.
  std::int64_t warm_up() const { return 3 * frame_; }

  /// A result is NULL if a value within its span is, and otherwise NaN if one is not finite.
  void mark_spoilt(const rql::Excerpt& x, std::span<double> out, std::span<std::uint8_t> valid) const {
    const auto first = static_cast<std::size_t>(warm_up());
    const auto spread = [&](auto results, auto value, auto next_from) {
      for (std::size_t at = first, done = 0; (at = next_from(at)) < x.size(); ++at) {
        const std::size_t from = std::max(done + span(), at - first + 1) - span();
        done = std::min(at - first + 1, results.size());
        std::ranges::fill(results.first(done).subspan(std::min(from, done)), value);
      }
    };
    spread(valid, 0, [&](std::size_t at) { return next_null(x.valid(), at, x.size()); });
    if (are_finite(&x[first], x.size() - first)) return;
    spread(out, std::numeric_limits<double>::quiet_NaN(), [&](std::size_t at) {
      while (at < x.size() && std::isfinite(x[at])) ++at;
      return at;
    });
  }

  std::int64_t width_;
  /// The furthest odd distance.
  std::int64_t reach_;
  /// The longest of the transforms, or 0 if there are none.
  std::int64_t frame_ = 0;
  /// For every other record, the oldest first.
  std::vector<double> taps_;

  std::optional<FramedConvolution> framed_;
  /// Of the value that it expects.
  std::int64_t next_index_ = std::numeric_limits<std::int64_t>::min();
  std::vector<double> finite_, unwanted_;
};

} // namespace

RQL_OPERATOR(hilbert, Hilbert, rql::takes_width(), rql::arguments("x : w"),
             rql::summary("x shifted by a quarter of a period, from the records within w on either side."))
