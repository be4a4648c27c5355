// Functions that state facts or take all slots, beside plain ones that give the same.
#include <numeric>

#include <rql/operator.hpp>
#include <rql/recurrence.hpp>

namespace {

struct Leak {
  explicit Leak(rql::Settings settings) : share(settings.number(0)) {
    settings.state({.sections = {share * share, 0, 0, share, share * (share - 1), 0}});
  }
  double step(double x) { return level += share * (x - level); }
  double share, level = 0;
};

struct Pairs {
  rql::Operation operation() const { return {.oldest = -1, .pads = true}; }
  double record(rql::Excerpt x) const { return x[0] + 2 * x[1]; }
};

struct WidePairs : Pairs {
  explicit WidePairs(rql::Settings settings) { settings.takes_all_slots(); }
  void record(rql::Excerpt x, std::span<double> slots) const {
    for (std::size_t k = 0; k < slots.size(); ++k) slots[k] = x[k] + 2 * x[slots.size() + k];
  }
};

struct Total {
  explicit Total(rql::Settings settings) : slots(static_cast<std::size_t>(settings.width())) {}
  rql::Operation operation() const { return {.stride = 2, .newest = 1, .slots = 1}; }
  double record(rql::Excerpt x) const {
    double sum = 0;
    for (std::size_t k = 0; k < slots; ++k) sum += x.slot(k)[0] + x.slot(k)[1];
    return sum;
  }
  std::size_t slots;
};

struct WideTotal : Total {
  explicit WideTotal(rql::Settings settings) : Total(settings) { settings.takes_all_slots(); }
  double record(rql::Excerpt x) const { return std::accumulate(x.begin(), x.end(), 0.0); }
};

} // namespace

RQL_RECURRENCE(leak, Leak)
RQL_OPERATOR(pairs, Pairs)
RQL_OPERATOR(wide_pairs, WidePairs)
RQL_OPERATOR(total, Total)
RQL_OPERATOR(wide_total, WideTotal)
