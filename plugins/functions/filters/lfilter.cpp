// lfilter(x, b, a): a filter that is given by the two polynomials of its response, as in SciPy.
#include <variant>

#include "convolution.hpp"
#include "recursive.hpp"

namespace {

/// The transposed direct form II, which is SciPy's. Factoring the polynomials into sections would move repeated roots.
class DirectForm {
public:
  DirectForm(std::vector<double> b, std::vector<double> a) : b_(std::move(b)), a_(std::move(a)) {
    // Terms of 0 make a low order one of those that are kept in registers.
    const std::size_t size = a_.size() <= 5 ? 5 : std::max<std::size_t>(a_.size(), 9);
    b_.resize(size), a_.resize(size), state_.resize(size);
  }

  [[gnu::noinline]] void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    if (state_.size() == 5) return run_in_registers<5>(out, in);
    if (state_.size() == 9) return run_in_registers<9>(out, in);
    run(out, in, state_.data(), state_.size());
  }

private:
  template <std::size_t size>
  void run_in_registers(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    double sums[size];
    std::copy_n(state_.begin(), size, sums);
    run(out, in, sums, size);
    std::copy_n(sums, size, state_.begin());
  }

  [[gnu::always_inline]] void run(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in,
                                  double* sums, std::size_t size) {
    const double* const b = b_.data();
    const double* const a = a_.data();
    std::size_t values = values_;
    for (std::size_t i = 0; i < in.size(); ++i) {
      const double x = in.data()[i];
      if (!in[i] || !std::isfinite(x)) {
        out.set(i, std::nullopt);
        continue;
      }
      const double y = sums[0] + b[0] * x;
      out.data()[i] = with_plain_nan(y);
#pragma GCC unroll 8
      for (std::size_t k = 1; k < size; ++k) sums[k - 1] = sums[k] + b[k] * x - a[k] * y;
      if (++values % values_between_checks != 0) continue;
      bool is_quiet = true;
#pragma GCC unroll 9
      for (std::size_t k = 0; k < size; ++k) is_quiet &= std::abs(sums[k]) < silence;
#pragma GCC unroll 9
      for (std::size_t k = 0; k < size; ++k) sums[k] = is_quiet ? 0 : sums[k];
    }
    values_ = values;
  }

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
