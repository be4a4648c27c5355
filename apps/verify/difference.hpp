// What two compilations of one query must agree on, apart from their records.
#pragma once

#include <optional>
#include <string>

#include "core/plan/plan.hpp"

namespace rql::check {

struct Difference {
  /// Empty if it concerns the whole plan.
  std::string stream;
  /// What differs, as in "record 7, field 'x_0'".
  std::string subject;
  /// What each compilation gives for it.
  std::string first;
  std::string second;
  /// The position of the field, if it is a value.
  std::optional<std::size_t> field = {};

  /// As in "stream 'q', record 7, field 'x_0'".
  std::string place() const;
};

/// Compares the directives, and of each DECLARE and SELECT its fields, interval, origin, clauses and rule actions.
/// Substrates are the compiler's own, and tails may differ since optimisations shorten them.
std::optional<Difference> compare_outlines(const plan::Plan& first, const plan::Plan& second);

} // namespace rql::check
