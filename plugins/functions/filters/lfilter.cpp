// lfilter(x, b, a): a filter that is given by the two polynomials of its response, as in SciPy.
#include <variant>

#include "convolution.hpp"
#include "recursive.hpp"

namespace {

/// The transposed direct form II, which is SciPy's. Factoring the polynomials into sections would move repeated roots.
///
/// The slots of a wide column are the lanes of vectors, for as long as they have values. At a gap they go one by one.
class DirectForm {
  using Rows = rql::Input<std::optional<double>>;
  using Results = rql::Output<std::optional<double>>;

public:
  DirectForm(std::vector<double> b, std::vector<double> a) : b_(std::move(b)), a_(std::move(a)) {
    // Terms of 0 make a low order one of those that are kept in registers.
    const std::size_t size = a_.size() <= 5 ? 5 : std::max<std::size_t>(a_.size(), 9);
    b_.resize(size), a_.resize(size);
  }

  std::size_t bytes_for_a_slot() const { return (a_.size() + 1) * sizeof(double); }

  void start(std::size_t slots) {
    sums_.resize(slots * a_.size());
    until_check_.resize(slots, values_between_checks);
  }

  [[gnu::noinline]] void step(Results out, Rows in) {
    const std::size_t slots = until_check_.size(), rows = in.size() / slots;
    const std::size_t tile_rows = slots == 1 ? rows : 32;
    for (std::size_t first = 0; first < rows; first += tile_rows) {
      const std::size_t end = std::min(first + tile_rows, rows);
      std::size_t slot = 0;
      const auto run_groups = [&]<class Vector>() {
        for (; slot + lanes_in<Vector> <= slots; slot += lanes_in<Vector>) run_group<Vector>(out, in, slot, first, end);
      };
      while (slots - slot >= lane_count) in_widest_lanes(run_groups, slots - slot);
      for (; slot < slots; ++slot) run_slot(out, in, slot, first, end);
    }
  }

private:
  template <class Vector>
  void run_group(Results out, Rows in, std::size_t slot, std::size_t first, std::size_t end) {
    const std::size_t slots = until_check_.size();
    MaskOf<Vector> is_plain = Vector{} == Vector{};
    std::uint8_t has_all = 1;
    for (std::size_t at = first * slots + slot; at < end * slots; at += slots) {
      is_plain &= load<Vector>(in.data() + at) * 0 == 0;
      for (std::size_t lane = 0; in.valid() != nullptr && lane < lanes_in<Vector>; ++lane)
        has_all &= in.valid()[at + lane];
    }
    if (has_all != 0 && all_of(is_plain)) return void(run_values<Vector>(out.data(), in.data(), slot, first, end));
    for (std::size_t lane = 0; lane < lanes_in<Vector>; ++lane) run_slot(out, in, slot + lane, first, end);
  }

  [[gnu::noinline]] void run_slot(Results out, Rows in, std::size_t slot, std::size_t first, std::size_t end) {
    const std::size_t slots = until_check_.size();
    for (std::size_t null = first; first < end; ++first) {
      null = std::max(null, first);
      if (in.valid() == nullptr || slots == 1) null = next_null(in.valid(), null, end);
      while (null < end && in.valid()[null * slots + slot] != 0) ++null;
      first = run_values<double>(out.data(), in.data(), slot, first, null);
      if (first < end) out.set(first * slots + slot, std::nullopt);
    }
  }

  /// For rows without NULLs. A lone slot stops at a value that is not finite, and gives its row. Each slot looks for
  /// silence after fixed numbers of its own values.
  template <class Number>
  std::size_t run_values(double* y, const double* x, std::size_t slot, std::size_t first, std::size_t end) {
    const std::size_t slots = until_check_.size(), size = a_.size();
    const std::span until_check(&until_check_[slot], lanes_in<Number>);
    for (std::size_t wanted = 0, count = 0; first < end && count == wanted; first += count) {
      wanted = std::min(end - first, std::ranges::min(until_check));
      const std::size_t at = first * slots + slot;
      if (size == 5) count = run<Number, 5>(y + at, x + at, &sums_[slot], wanted);
      if (size == 9) count = run<Number, 9>(y + at, x + at, &sums_[slot], wanted);
      if (size > 9) count = run<Number, 0>(y + at, x + at, &sums_[slot], wanted);
      for (std::size_t lane = 0; lane < until_check.size(); ++lane) {
        until_check[lane] -= count;
        if (until_check[lane] == 0) check_for_silence(slot + lane);
      }
    }
    return first;
  }

  /// A `fixed` number of sums is kept in registers; with 0 they stay where they are.
  template <class Number, std::size_t fixed>
  std::size_t run(double* y, const double* x, double* sums, std::size_t rows) const {
    const std::size_t slots = until_check_.size(), size = fixed != 0 ? fixed : a_.size();
    const double* const b = b_.data();
    const double* const a = a_.data();
    Number kept[fixed + 1];
    const auto sum = [&](std::size_t k) { return fixed != 0 ? kept[k] : load<Number>(sums + k * slots); };
#pragma GCC unroll 9
    for (std::size_t k = 0; k != fixed; ++k) kept[k] = load<Number>(sums + k * slots);
    std::size_t row = 0;
    for (std::size_t at = 0; row < rows && (lanes_in<Number> > 1 || std::isfinite(x[at])); ++row, at += slots) {
      const Number in = load<Number>(x + at), out = sum(0) + b[0] * in;
      store(y + at, with_plain_nan(out));
#pragma GCC unroll 8
      for (std::size_t k = 1; k < size; ++k) {
        const Number next = sum(k) + b[k] * in - a[k] * out;
        fixed != 0 ? void(kept[k - 1] = next) : store(sums + (k - 1) * slots, next);
      }
    }
#pragma GCC unroll 9
    for (std::size_t k = 0; k != fixed; ++k) store(sums + k * slots, kept[k]);
    return row;
  }

  void check_for_silence(std::size_t slot) {
    const std::size_t slots = until_check_.size();
    until_check_[slot] = values_between_checks;
    for (std::size_t at = slot; at < sums_.size(); at += slots)
      if (!(std::abs(sums_[at]) < silence)) return;
    for (std::size_t at = slot; at < sums_.size(); at += slots) sums_[at] = 0;
  }

  std::vector<double> b_, a_;
  /// A row of slots for each term. The last is always 0.
  std::vector<double> sums_;
  std::vector<std::size_t> until_check_;
};

class PolynomialFilter {
public:
  explicit PolynomialFilter(rql::Settings settings) : method_(method_for(settings)) {}

  void start(std::size_t slots) {
    if (auto* const section = std::get_if<RecursiveFilter>(&method_)) section->start(slots);
    if (auto* const direct = std::get_if<DirectForm>(&method_)) direct->start(slots);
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
    DirectForm direct(std::move(b), std::move(a));
    settings.takes_all_slots(direct.bytes_for_a_slot());
    return direct;
  }

  Method method_;
};

} // namespace

RQL_RECURRENCE(lfilter, PolynomialFilter, rql::arguments("x, b, a"),
               rql::summary("The filter whose response is the ratio of the polynomials b and a."))
