// Functions that state facts or take all slots, beside plain ones that give the same.
#include <numeric>

#include <rql/aggregate.hpp>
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

/// These two would be misled if the gaps of a sparse stream were left out.
struct Holes {
  static Holes of(std::optional<double> x) { return {x ? 0 : 1}; }
  Holes merge(Holes newer) const { return {count + newer.count}; }
  std::int32_t result() const { return count; }
  std::int32_t count;
};

struct Coverage {
  explicit Coverage(rql::Settings settings) : width(static_cast<double>(settings.width())) {}
  double result(std::span<const double> x) const { return static_cast<double>(x.size()) / width; }
  double width;
};

/// It has a setting, but never asks for the width, and so needs no held block.
struct Above {
  explicit Above(rql::Settings settings) : level(settings.number(0)) {}
  Holes of(double x) const { return {x > level ? 1 : 0}; }
  double level;
};

} // namespace

RQL_AGGREGATE(holes, Holes)
RQL_AGGREGATE(coverage, Coverage)
RQL_AGGREGATE(above, Above)
RQL_RECURRENCE(leak, Leak)
RQL_OPERATOR(pairs, Pairs)
RQL_OPERATOR(wide_pairs, WidePairs)
RQL_OPERATOR(total, Total)
RQL_OPERATOR(wide_total, WideTotal)
