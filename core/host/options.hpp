// The values of a plugin's options, and of the settings of a call.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include <rql/abi/value.h>
#include <rql/fraction.hpp>

namespace rql::host {

/// A flag is the integer 0 or 1. A Fraction must be small.
using OptionValue = std::variant<std::int64_t, double, Fraction, std::string>;
using Options = std::map<std::string, OptionValue, std::less<>>;

/// An option as a plugin sees it; of the type none if there is no such option. Text points into `options`.
RqlValue option_value(const Options& options, RqlText name);

} // namespace rql::host
