// What the verifier's rules share: how they fail, and the standard properties as bits.
#pragma once

#include <string>
#include <vector>

#include <fmt/core.h>

#include "core/pipeline/properties.hpp"
#include "core/plan/plan.hpp"

namespace rql::pipeline::verifier {

using plan::NodeId;

/// Thrown at the first broken rule. The runner knows whom to blame.
struct Violation {
  std::string message;
  Location location = {};
  std::vector<std::string> help = {};
};

/// A set of the standard properties that can be checked.
using Holds = std::uint32_t;

namespace holds {
enum : Holds {
  calls_checked = 1 << 0,
  reducers_checked = 1 << 1,
  generators_expanded = 1 << 2,
  from_recorded = 1 << 3,
  from_split = 1 << 4,
  names_fixed = 1 << 5,
  intervals = 1 << 6,
  names_unambiguous = 1 << 7,
  references_resolved = 1 << 8,
  windows_grouped = 1 << 9,
  shapes = 1 << 10,
  conditions_typed = 1 << 11,
  offsets_local = 1 << 12,
  origins = 1 << 13,
  tails = 1 << 14,
  demands = 1 << 15,
  constraints_checked = 1 << 16,
  capacities = 1 << 17,
  sorted = 1 << 18,
};
} // namespace holds

Holds to_bits(const Properties& properties);

/// Throws a Violation that names the stream in which `at` lies, and the property, if any, that it breaks.
[[noreturn]] void fail_with(const plan::Plan& plan, NodeId at, Holds broken, std::string_view reason);

template <class... Values>
[[noreturn]] void fail(const plan::Plan& plan, NodeId at, Holds broken, fmt::format_string<Values...> pattern,
                       Values&&... values) {
  fail_with(plan, at, broken, fmt::format(pattern, std::forward<Values>(values)...));
}

/// For `broken`: the plan is malformed whatever has been established.
inline constexpr Holds always = 0;

} // namespace rql::pipeline::verifier
