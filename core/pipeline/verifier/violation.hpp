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

/// `blame` begins the message, as in "pass 'x' broke the plan".
Error as_error(const Violation& violation, std::string_view blame, const SourceText& source);

/// A set of standard properties.
using Holds = std::uint32_t;

namespace holds {

enum class Bit {
#define RQL_PROPERTY(name, fate) name,
#include <rql/abi/properties.def>
#undef RQL_PROPERTY
};

#define RQL_PROPERTY(name, fate) inline constexpr Holds name = Holds{1} << static_cast<int>(Bit::name);
#include <rql/abi/properties.def>
#undef RQL_PROPERTY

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
