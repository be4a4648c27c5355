#include "core/host/facts.hpp"

#include <algorithm>
#include <cmath>

namespace rql::host {
namespace {

constexpr std::size_t numbers_in_section = 6;
constexpr std::size_t place_of_a0 = 3;

bool are_all_finite(const std::vector<double>& numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

} // namespace

std::string_view fault_in(const Facts& facts, Form form, const RqlOverload& overload, std::int64_t width) {
  const int filters = int{!facts.sections.empty()} + int{!facts.taps.empty()};
  const int aggregates = int{facts.spectral_sum.has_value()} + int{facts.quantile.has_value()};
  if (filters + aggregates > 1) return "states that it is two different functions";
  if (filters != 0 && form != Form::recurrence) return "states sections or taps, but is no recurrence";
  if (aggregates != 0 && form != Form::aggregate) return "states a quantile or a spectral sum, but is no aggregate";
  if (filters + aggregates != 0 &&
      (overload.arity != 1 || overload.parameters[0] != RQL_DOUBLE || overload.result != RQL_DOUBLE))
    return "states what it computes, but does not take one DOUBLE and give one";
  if (!are_all_finite(facts.sections) || !are_all_finite(facts.taps)) return "states a coefficient that is not finite";
  if (facts.sections.size() % numbers_in_section != 0) return "states sections that have not six numbers each";
  for (std::size_t at = place_of_a0; at < facts.sections.size(); at += numbers_in_section)
    if (facts.sections[at] == 0) return "states a section whose a0 is 0";
  if (const auto& sum = facts.spectral_sum) {
    if (!are_all_finite(sum->weights)) return "states a weight that is not finite";
    if (sum->first_bin < 0 || sum->first_bin > width / 2 + 1 - std::ssize(sum->weights))
      return "states bins that the spectrum of its window lacks";
  }
  if (facts.memory < 0 || facts.frame < 1 || facts.fading < 0) return "states a memory, frame or fading below 0";
  if (facts.memory + facts.fading != 0 && form != Form::recurrence) return "states a memory, but is no recurrence";
  if (facts.fading != 0 && overload.result != RQL_DOUBLE && overload.result != RQL_FLOAT)
    return "states that its past fades, but its results are not floating";
  if (facts.quantile && !(*facts.quantile >= 0 && *facts.quantile <= 1)) return "states a quantile outside 0 to 1";
  if (facts.band && !(facts.band->low >= 0 && facts.band->low <= facts.band->high))
    return "states a band whose edges are negative or out of order";
  return {};
}

void normalise_sections(Facts& facts) {
  for (std::size_t first = 0; first < facts.sections.size(); first += numbers_in_section) {
    const double a0 = facts.sections[first + place_of_a0];
    for (double& number : std::span(facts.sections).subspan(first, numbers_in_section)) number /= a0;
  }
}

} // namespace rql::host
