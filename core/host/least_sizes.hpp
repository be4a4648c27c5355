// The sizes of the first release's descriptors, which every later one accepts. A member added since may be read only if
// the descriptor's own size covers it.
#pragma once

#include <cstddef>

#include <rql/abi/function.h>
#include <rql/abi/pass.h>
#include <rql/abi/plugin.h>
#include <rql/abi/source.h>

namespace rql::host::least_size {

inline constexpr std::size_t plugin = offsetof(RqlPlugin, source) + sizeof(void*);
inline constexpr std::size_t pass = offsetof(RqlPass, run) + sizeof(void*);
inline constexpr std::size_t option = offsetof(RqlOption, summary) + sizeof(void*);
inline constexpr std::size_t function = offsetof(RqlFunction, refusals) + sizeof(void*);
inline constexpr std::size_t overload = offsetof(RqlOverload, state) + sizeof(void*);
inline constexpr std::size_t refusal = offsetof(RqlRefusal, advice) + sizeof(void*);
inline constexpr std::size_t source = offsetof(RqlSource, close) + sizeof(void*);

} // namespace rql::host::least_size

/// The sizes from which on a descriptor has the members that later releases added.
namespace rql::host::size_with {

inline constexpr std::size_t forms = offsetof(RqlFunction, options) + sizeof(void*);
inline constexpr std::size_t life_cycle = offsetof(RqlOverload, discard) + sizeof(void*);
inline constexpr std::size_t result_names = offsetof(RqlFunction, results) + sizeof(void*);
inline constexpr std::size_t result_count = offsetof(RqlOverload, results) + sizeof(std::size_t);

} // namespace rql::host::size_with
