// lfilter(x, b, a): a filter that is given by the two polynomials of its response, as in SciPy.
#include <variant>

#include "convolution.hpp"
#include "recursive.hpp"

namespace {

/// The transposed direct form II, which is SciPy's. Factoring the polynomials into sections would move repeated roots.
class DirectForm {
public:
  DirectForm(std::vector<double> b, std::vector<double> a) : b_(std::move(b)), a_(std::move(a)), state_(a_.size()) {}

  void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    const std::size_t size = state_.size();
    double* const state = state_.data();
    for (std::size_t i = 0; i < in.size(); ++i) {
      const double x = in.data()[i];
      if (!in[i] || !std::isfinite(x)) {
        out.set(i, std::nullopt);
        continue;
      }
      const double y = out.data()[i] = state[0] + b_[0] * x;
      // Each sum is read again at once, which a vector would delay.
      volatile double* const sums = state;
      for (std::size_t k = 1; k < size; ++k) sums[k - 1] = sums[k] + b_[k] * x - a_[k] * y;
      if (++values_ % values_between_checks == 0 &&
          std::ranges::all_of(state_, [](double each) { return std::abs(each) < silence; }))
        std::ranges::fill(state_, 0);
    }
  }

private:
  std::vector<double> b_, a_;
  /// The last is always 0.
  std::vector<double> state_;
  std::size_t values_ = 0;
};

class PolynomialFilter {
public:
  explicit PolynomialFilter(rql::Settings settings) : method_(method_for(settings)) {}

  void start(std::size_t slots) {
    if (auto* const section = std::get_if<RecursiveFilter>(&method_)) section->start(slots);
  }

  void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    if (auto* const section = std::get_if<RecursiveFilter>(&method_)) return section->step(out, in);
    if (auto* const taps = std::get_if<Convolution>(&method_)) return taps->step(out, in);
    std::get<DirectForm>(method_).step(out, in);
  }

private:
  using Method = std::variant<Convolution, RecursiveFilter, DirectForm>;

  static std::vector<double> divided_by_a0(rql::Settings settings, std::size_t i) {
    std::vector<double> terms(settings.list(i).begin(), settings.list(i).end());
    const double a0 = settings.list(1)[0];
    for (double& term : terms) {
      term /= a0;
      if (!std::isfinite(term))
        settings.refuse(1, rql::format("cannot divide by the first term of a, which is {}", a0));
    }
    return terms;
  }

  static Method method_for(rql::Settings settings) {
    constexpr std::size_t highest_order = 4096;
    std::vector<double> b = divided_by_a0(settings, 0), a = divided_by_a0(settings, 1);
    if (a.size() == 1) return Convolution(settings, b);
    const std::size_t size = std::max({b.size(), a.size(), std::size_t{3}});
    if (size - 1 > highest_order)
      settings.refuse(rql::format("the filter has the order {}, and the limit is {}", size - 1, highest_order));
    b.resize(size), a.resize(size);
    if (size == 3) return RecursiveFilter(settings, {{b[0], b[1], b[2], a[1], a[2]}});
    settings.will_hold(3 * size * sizeof(double));
    return DirectForm(std::move(b), std::move(a));
  }

  Method method_;
};

} // namespace

RQL_RECURRENCE(lfilter, PolynomialFilter, rql::arguments("x, b, a"),
               rql::summary("The filter whose response is the ratio of the polynomials b and a."))
