// savgol(x, order, derivative = 0 : w): the polynomial that best fits the w records round each, or its derivative, as
// scipy.signal.savgol_filter gives it.
//
// Over equally spaced points the orthonormal polynomials obey a known recurrence, so a fit needs no system of
// equations: the coefficient of each is its dot product with the values. Away from the ends the fit is always read at
// its middle, which makes it one set of taps. A record near an end reads the fit of the first or last w records at its
// own place.
#include <algorithm>
#include <cmath>
#include <vector>

#include <rql/operator.hpp>

#include "convolution.hpp"

namespace {

/// The orthonormal polynomials up to some degree, over the points 0 to size - 1.
class Polynomials {
public:
  Polynomials(std::int64_t size, std::int64_t degree) : size_(static_cast<double>(size)) {
    for (std::int64_t k = 0; k <= std::min(degree, size - 1); ++k) {
      const auto square = static_cast<double>(k * k);
      links_.push_back(k == 0 ? 0 : std::sqrt(square * (size_ * size_ - square) / (16 * square - 4)));
    }
  }

  /// Sets `row` to a derivative of each at one point.
  void evaluate(std::int64_t point, std::int64_t derivative, std::vector<double>& row) const {
    const double u = static_cast<double>(point) - (size_ - 1) / 2;
    row.assign(links_.size(), 0);
    for (std::int64_t d = 0; d <= derivative; ++d) {
      // Each entry is the derivative before this one, until it is replaced.
      double previous = 0;
      double current = d == 0 ? 1 / std::sqrt(size_) : 0;
      for (std::size_t k = 0; k < row.size(); ++k) {
        const double lower = std::exchange(row[k], current);
        if (k + 1 < row.size())
          current = (u * current + static_cast<double>(d) * lower - links_[k] * previous) / links_[k + 1];
        previous = row[k];
      }
    }
  }

private:
  double size_;
  std::vector<double> links_;
};

class Savgol {
public:
  explicit Savgol(rql::Settings settings)
      : half_(settings.width() / 2), order_(settings.whole(0)), derivative_(settings.whole(1, 0)) {
    constexpr std::int64_t highest_order = 16;
    constexpr std::int64_t widest = 1 << 18;
    if (order_ < 0 || order_ > highest_order)
      settings.refuse(0, rql::format("the order must be from 0 to {}", highest_order));
    if (derivative_ < 0 || derivative_ > order_) settings.refuse(1, "the derivative must be from 0 to the order");
    if (settings.width() < 1 || width() <= order_)
      settings.refuse(rql::format("the width is {} records, and must be above the order", settings.width()));
    if (settings.width() > widest) settings.refuse(rql::format("the width may be at most {} records", widest));
    for (std::int64_t d = 0; d < derivative_; ++d) scale_ *= settings.rate();
    settings.will_hold(width() * sizeof(double));
  }

  rql::Operation operation() const {
    return {.oldest = -2 * half_, .newest = 2 * half_, .edges = rql::Edges::cut, .sees_nulls = true};
  }

  void start() {
    const Polynomials basis(width(), order_);
    std::vector<double> middle, row;
    basis.evaluate(half_, derivative_, middle);
    for (std::int64_t point = 0; point < width(); ++point) {
      basis.evaluate(point, 0, row);
      taps_.push_back(weighed(middle, row));
    }
  }

  void records(rql::Excerpts in, std::span<double> out, std::span<std::uint8_t> valid) const {
    const rql::Excerpt x = in.whole();
    const std::int64_t size = std::ssize(x);
    const std::int64_t fitted = std::min(width(), size);
    // These are positions in x. A record lies within half the width of its ends only where the input ends.
    const std::int64_t first = x.phase();
    const std::int64_t end = first + std::ssize(out);
    const std::int64_t inner_first = fitted < width() ? end : std::clamp(half_, first, end);
    const std::int64_t inner_end = std::clamp(size - half_, inner_first, end);

    read_fit(x.first(fitted), first, out.first(inner_first - first));
    if (inner_first < inner_end)
      weigh_rows(taps_, &x[inner_first - half_], 1, &out[inner_first - first], inner_end - inner_first);
    read_fit(x.last(fitted), inner_end - (size - fitted), out.last(end - inner_end));

    if (x.valid() == nullptr) return;
    std::int64_t newest_gap = -1;
    for (std::int64_t i = first, seen = std::clamp<std::int64_t>(first - half_, 0, size - fitted); i < end; ++i) {
      const std::int64_t oldest = std::clamp<std::int64_t>(i - half_, 0, size - fitted);
      for (; seen < oldest + fitted; ++seen)
        if (!x.has(seen)) newest_gap = seen;
      valid[i - first] = newest_gap < oldest;
    }
  }

private:
  std::int64_t width() const { return 2 * half_ + 1; }

  double weighed(const std::vector<double>& coefficients, const std::vector<double>& row) const {
    double sum = 0;
    for (std::size_t k = 0; k < row.size(); ++k) sum += coefficients[k] * row[k];
    return scale_ * sum;
  }

  /// Fits the values, and reads the fit from one point on.
  void read_fit(std::span<const double> values, std::int64_t point, std::span<double> out) const {
    if (out.empty()) return;
    const Polynomials basis(std::ssize(values), order_);
    std::vector<double> coefficients(order_ + 1), row;
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      basis.evaluate(i, 0, row);
      for (std::size_t k = 0; k < row.size(); ++k) coefficients[k] += values[i] * row[k];
    }
    for (double& value : out) {
      basis.evaluate(point++, derivative_, row);
      value = with_plain_nan(weighed(coefficients, row));
    }
  }

  std::int64_t half_;
  std::int64_t order_;
  std::int64_t derivative_;
  /// From a derivative by the record to one by the second.
  double scale_ = 1;
  std::vector<double> taps_;
};

} // namespace

RQL_OPERATOR(savgol, Savgol, rql::takes_width(), rql::arguments("x, order, derivative = 0 : w"),
             rql::summary("The polynomial that best fits the w records round each, or its derivative."))
