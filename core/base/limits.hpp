// The limits that the core enforces. <rql/limits.hpp> has those of the passes; docs/reference/limits.md lists both.
#pragma once

#include <cstdint>

#include <rql/limits.hpp>

namespace rql::limits {

inline constexpr std::int64_t query_bytes = std::int64_t{256} << 20;
inline constexpr std::int64_t import_bytes = std::int64_t{1} << 20;
inline constexpr std::int64_t imports = 200;
inline constexpr std::int64_t manifest_bytes = std::int64_t{1} << 20;
inline constexpr std::int64_t manifest_values = 10'000;
inline constexpr std::int64_t name_bytes = 4096;
inline constexpr std::int64_t nesting = 10'000;
inline constexpr std::int64_t plan_bytes = std::int64_t{2} << 30;
inline constexpr std::int64_t view_bytes = std::int64_t{256} << 20;
inline constexpr std::int64_t run_bytes = std::int64_t{2} << 30;
inline constexpr std::int64_t records = std::int64_t{1} << 62;

/// After this many errors a compilation stops, and after this many warnings it only counts them.
inline constexpr std::int64_t messages = 50;

} // namespace rql::limits
