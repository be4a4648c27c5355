// Options as a user wrote them, and their values once a plugin has said what types they have.
#pragma once

#include <optional>
#include <span>

#include "core/base/diagnostic.hpp"
#include "core/host/options.hpp"

namespace rql::host {

/// One `name = value` of a WITH clause or of a command line.
struct WrittenOption {
  std::string name;
  /// Without quotes.
  std::string text;
  Place place = {};
};
using WrittenOptions = std::vector<WrittenOption>;

/// Empty if the text spells no value of the type.
std::optional<OptionValue> parse_option(RqlValueType type, std::string_view text);

/// What an option of the type must be, as in "a whole number".
std::string_view describe_option_type(RqlValueType type);

/// The given values and the defaults of the rest; an option whose default is "" may stay without one. `owner` is as in
/// "the reader 'csv'". Throws Error(Fault::plan) at an option that is unknown or ill-typed, or at `mention`.
Options typed_options(std::string_view owner, std::span<const RqlOption* const> declared, const WrittenOptions& given,
                      const Place& mention);

} // namespace rql::host
