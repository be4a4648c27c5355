// Values and users' text, made fit to show.
#pragma once

#include <rql/printable.hpp>

#include "core/value/scalar.hpp"

namespace rql::present {

using rql::display_width;
using rql::printable;

/// A number in the fewest digits that read back as the same value, a RATIONAL as a decimal, and a STRING as it is.
/// NULL is empty.
std::string decimal_text(const value::Scalar& value);

/// In double quotes, with the escapes that JSON and YAML share. Bytes that are not UTF-8 are spelt out.
std::string json_string(std::string_view text);

} // namespace rql::present
