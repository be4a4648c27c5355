#include "core/present/printable.hpp"

#include <cmath>

#include <fmt/core.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/base/utf8.hpp"

namespace rql::present {

std::string decimal_text(const value::Scalar& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "";
        } else if constexpr (std::is_same_v<T, Rational>) {
          return fmt::format("{}", static_cast<double>(held.numerator) / held.denominator);
        } else if constexpr (std::is_floating_point_v<T>) {
          return std::isnan(held) ? "nan" : fmt::format("{}", held);
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

std::string json_string(std::string_view text) {
  rapidjson::StringBuffer json;
  const std::string whole = is_utf8(text) ? std::string(text) : printable(text, "\t\r\n");
  rapidjson::Writer<rapidjson::StringBuffer>(json).String(whole.data(), whole.size());
  return {json.GetString(), json.GetSize()};
}

} // namespace rql::present
