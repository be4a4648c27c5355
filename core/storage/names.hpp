// What stored files are called.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/storage/setup.hpp"

namespace rql::storage {

inline constexpr const char* descriptor_suffix = ".desc";
inline constexpr const char* label_suffix = ".rql.json";
inline constexpr const char* index_suffix = ".meta";
inline constexpr const char* corrections_suffix = ".shadow";
inline constexpr const char* index_corrections_suffix = ".meta.shadow";
inline constexpr const char* segment_infix = "_segment_";
inline constexpr const char* archive_infix = ".old";
inline constexpr const char* dump_suffix = ".tmp";
/// Journals and staging directories.
inline constexpr const char* private_prefix = ".rql-";

constexpr bool has_corrections(Profile profile) {
  return profile == Profile::standard || profile == Profile::posix_shadowed;
}
constexpr bool has_segments(Profile profile) { return profile == Profile::standard || profile == Profile::direct; }

inline std::string segment_name(const std::string& data, std::int64_t number) {
  return data + segment_infix + std::to_string(number);
}
inline std::string archive_suffix(std::int64_t number) { return archive_infix + std::to_string(number); }

/// For a stream, "x", or an archive, "x.old3".
inline std::string label_name(const std::string& stream) { return stream + label_suffix; }

inline std::string dump_stem(const DumpRule& rule) { return rule.stream + "_" + rule.rule + "_dump"; }
inline std::string dump_name(const DumpRule& rule, std::int64_t firing) {
  return dump_stem(rule) + (rule.retention > 0 ? "_" + std::to_string(firing % rule.retention) : "") + dump_suffix;
}

/// A name taken apart at its last number: "x_segment_", 12 and ".shadow".
struct NumberedName {
  std::string_view prefix;
  std::int64_t number = 0;
  std::string_view suffix;
};

/// None if the name has no number, or one that we would not write so, such as 007.
std::optional<NumberedName> split_at_number(std::string_view name);

/// "x.meta" and ".old3" for "x.meta.old3". The suffix is empty if the name is not that of an archive.
std::pair<std::string, std::string> split_archive_suffix(std::string_view name);

} // namespace rql::storage
