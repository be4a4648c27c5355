#include "core/pipeline/verifier/violation.hpp"

#include <array>
#include <bit>

#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

/// In the order of the bits.
constexpr std::array names{
#define RQL_PROPERTY(name, fate) #name,
#include <rql/abi/properties.def>
#undef RQL_PROPERTY
};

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

Error as_error(const Violation& violation, std::string_view blame, const SourceText& source) {
  return {Fault::plan, fmt::format("{}: {}", blame, violation.message),
          violation.location.size > 0 ? source.place(violation.location) : Place{source.name}, violation.help};
}

} // namespace rql::pipeline::verifier
