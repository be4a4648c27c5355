#include "core/storage/names.hpp"

#include <charconv>

namespace rql::storage {

std::optional<NumberedName> split_at_number(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t last = name.find_last_of(digits);
  if (last == std::string_view::npos) return std::nullopt;
  const std::size_t first = name.find_last_not_of(digits, last) + 1;
  NumberedName parts{.prefix = name.substr(0, first), .suffix = name.substr(last + 1)};
  if (name[first] == '0' && first != last) return std::nullopt;
  if (std::from_chars(&name[first], &name[last] + 1, parts.number).ec != std::errc()) return std::nullopt;
  return parts;
}

std::pair<std::string, std::string> split_archive_suffix(std::string_view name) {
  const auto parts = split_at_number(name);
  if (!parts || !parts->suffix.empty() || !parts->prefix.ends_with(archive_infix)) return {std::string(name), ""};
  const std::size_t cut = name.rfind(archive_infix);
  return {std::string(name.substr(0, cut)), std::string(name.substr(cut))};
}

} // namespace rql::storage
