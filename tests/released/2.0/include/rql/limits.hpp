// The limits that passes enforce. A later release may raise them, but will not lower them.
#pragma once

#include <cstdint>

namespace rql::limits {

inline constexpr std::int64_t streams = 2'000'000;
inline constexpr std::int64_t fields = std::int64_t{1} << 20;
inline constexpr std::int64_t record_bytes = std::int64_t{64} << 20;
/// How deep the calls of definitions may nest, and how many nodes expanding them may make on the way.
inline constexpr std::int64_t call_depth = 200;
inline constexpr std::int64_t expanded_nodes = 4'000'000;

} // namespace rql::limits
