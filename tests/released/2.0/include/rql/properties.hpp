// The standard properties of a plan, which passes need, establish and invalidate. abi/properties.def describes each.
// A plugin may invent more.
#pragma once

namespace rql::property {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name being declared.
#define RQL_PROPERTY(name, fate) constexpr const char* name = #name;
#include <rql/abi/properties.def>
#undef RQL_PROPERTY

} // namespace rql::property
