// The typed options that a plugin declares, and that its user gives in a manifest or a WITH clause.
#pragma once

#include <rql/detail/values.hpp>

namespace rql {

using Option = RqlOption;

/// The type of an option that names a file. The host has resolved it against the folder of the manifest that gave it.
struct FilePath {
  std::string_view text;
};

/// Declares an option of type bool, std::int64_t, double, Fraction, std::string_view or FilePath. `fallback` is its
/// default, as a manifest would spell it; without one, the option must be given.
template <class T>
Option option(const char* name, const char* summary, const char* fallback = nullptr) {
  const RqlValueType type = std::same_as<T, bool>       ? RqlValueType{RQL_VALUE_FLAG}
                            : std::same_as<T, FilePath> ? RqlValueType{RQL_VALUE_PATH}
                                                        : detail::value_type<T>();
  return {sizeof(RqlOption), name, type, fallback, summary};
}

} // namespace rql
