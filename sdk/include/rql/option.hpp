// The typed options that a plugin declares, and that its user gives in a manifest or a WITH clause.
#pragma once

#include <rql/detail/values.hpp>

namespace rql {

using Option = RqlOption;

/// Declares an option of type bool, std::int64_t, double, Fraction or std::string_view. `fallback` is its default, as
/// a manifest would spell it; without one, the option must be given.
template <class T>
Option option(const char* name, const char* summary, const char* fallback = nullptr) {
  return {sizeof(RqlOption), name, std::same_as<T, bool> ? RqlValueType{RQL_VALUE_FLAG} : detail::value_type<T>(),
          fallback, summary};
}

} // namespace rql
