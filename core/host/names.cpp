#include "core/host/names.hpp"

#include <algorithm>

namespace rql::host {
namespace {

constexpr std::string_view keywords[] = {
    "select", "stream",     "from",    "declare", "file",  "retention", "storage",    "rotation", "substrat",
    "rule",   "on",         "when",    "do",      "dump",  "to",        "system",     "oneshot",  "disposable",
    "hold",   "persistent", "default", "and",     "or",    "not",       "volatile",   "min",      "max",
    "avg",    "sumc",       "memory",  "direct",  "posix", "posixshd",  "textsource", "generic",  "device"};
constexpr std::string_view types[] = {"byte", "char", "integer", "uint", "float", "double", "string"};

/// A keyword is all upper or all lower case; a type is upper case or capitalised.
bool is_reserved(std::string_view text) {
  const std::string lower = lower_case(text);
  const bool is_upper = std::ranges::none_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
  if (std::ranges::count(keywords, lower) != 0) return is_upper || text == lower;
  return std::ranges::count(types, lower) != 0 && text != lower && (is_upper || lower.ends_with(text.substr(1)));
}

} // namespace

bool is_name(std::string_view text) {
  return !text.empty() && is_letter(text.front()) && std::ranges::all_of(text, continues_name) && !is_reserved(text);
}

} // namespace rql::host
