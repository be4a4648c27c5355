#include "core/host/options.hpp"

namespace rql::host {

RqlValue option_value(const Options& options, RqlText name) {
  const auto found = options.find(std::string_view(name.data, name.size));
  if (found == options.end()) return {};
  const OptionValue& value = found->second;
  if (const auto* const integer = std::get_if<std::int64_t>(&value)) return {RQL_VALUE_INTEGER, {.integer = *integer}};
  if (const auto* const real = std::get_if<double>(&value)) return {RQL_VALUE_REAL, {.real = *real}};
  if (const auto* const text = std::get_if<std::string>(&value))
    return {RQL_VALUE_TEXT, {.text = {text->data(), text->size()}}};
  const auto& fraction = std::get<Fraction>(value);
  return {RQL_VALUE_FRACTION,
          {.fraction = {static_cast<std::int32_t>(fraction.numerator()),
                        static_cast<std::int32_t>(fraction.denominator())}}};
}

} // namespace rql::host
