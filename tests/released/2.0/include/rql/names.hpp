// Letter case, and field names for columns that a file has labelled freely.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <rql/detail/identifiers.hpp>

namespace rql {

/// Changes ASCII letters only, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& each : lower) each = detail::lower_letter(each);
  return lower;
}

namespace detail {

/// The name nearest to a label: Lead_II_mV for "Lead II (mV)". One that starts with no letter gets the prefix.
inline std::string name_for(std::string_view label, std::string_view prefix) {
  if (is_name(label)) return std::string(label);
  std::string name;
  for (const char each : label) {
    if (continues_name(each)) {
      name += each;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty() || !is_letter(name.front())) name = std::string(prefix) + (name.empty() ? "" : "_") + name;
  return is_name(name) ? name : name + '_';
}

} // namespace detail

/// The field names that `rql declare` gives to columns. Those that would be equal, in any case, get their position.
inline std::vector<std::string> field_names(const std::vector<std::string>& labels) {
  std::vector<std::string> names;
  std::map<std::string, std::size_t> uses;
  for (const std::string& label : labels) ++uses[lower_case(names.emplace_back(detail::name_for(label, "column")))];
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (uses[lower_case(names[i])] == 1 && (names[i] != "column" || labels[i] == "column")) continue;
    do names[i] += "_" + std::to_string(i + 1);
    while (!uses.emplace(lower_case(names[i]), 1).second);
  }
  return names;
}

/// The names, with a number after each that repeats an earlier one, as in x, x_2 and x_3.
inline std::vector<std::string> distinct_names(std::vector<std::string> names) {
  std::map<std::string, std::size_t> uses;
  for (const std::string& name : names) uses.emplace(name, 0);
  for (std::string& name : names) {
    std::size_t& count = uses[name];
    if (++count == 1) continue;
    while (!uses.emplace(name + "_" + std::to_string(count), 1).second) ++count;
    name += "_" + std::to_string(count);
  }
  return names;
}

} // namespace rql
