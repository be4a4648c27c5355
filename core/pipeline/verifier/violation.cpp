#include "core/pipeline/verifier/violation.hpp"

#include <array>
#include <bit>

#include <rql/properties.hpp>

#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

/// In the order of the bits.
constexpr std::array names{property::calls_checked,
                           property::reducers_checked,
                           property::generators_expanded,
                           property::from_recorded,
                           property::from_split,
                           property::names_fixed,
                           property::intervals,
                           property::names_unambiguous,
                           property::references_resolved,
                           property::windows_grouped,
                           property::shapes,
                           property::conditions_typed,
                           property::offsets_local,
                           property::origins,
                           property::tails,
                           property::demands,
                           property::constraints_checked,
                           property::capacities,
                           property::sorted};
static_assert(holds::sorted == 1U << (names.size() - 1));

} // namespace

Holds to_bits(const Properties& properties) {
  Holds bits = 0;
  for (std::size_t bit = 0; bit < names.size(); ++bit)
    if (properties.contains(names[bit])) bits |= 1U << bit;
  return bits;
}

void fail_with(const plan::Plan& plan, NodeId at, Holds broken, std::string_view reason) {
  NodeId top = at;
  while (plan.parent(top) != plan.root()) top = plan.parent(top);
  Violation violation{std::string(reason), plan.location(at)};
  if (is_stream(plan.kind(top)) && !plan::name(plan, top).empty())
    violation.message = fmt::format("in stream '{}', {}", abridged(plan::name(plan, top)), reason);
  if (broken != always)
    violation.help.push_back(fmt::format(
        "the property '{}' is meant to hold here; a pass must keep it, or list it in 'invalidates' and run before one "
        "that establishes it",
        names[std::countr_zero(broken)]));
  throw violation;
}

} // namespace rql::pipeline::verifier
