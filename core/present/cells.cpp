#include "core/present/cells.hpp"

#include <algorithm>
#include <cmath>

#include <dragonbox/dragonbox.h>
#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/base/utf8.hpp"
#include "core/present/printable.hpp"

namespace rql::present {
namespace {

char* put(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

template <class Real>
char* put_shortest(char* out, Real value, RecordFormat format) {
  if (const Real size = std::abs(value); size >= Real(1e-4) && size < Real(1e16)) {
    const auto decimal = jkj::dragonbox::to_decimal(size);
    *out = '-';
    return put_decimal(out + (value < 0), static_cast<std::int64_t>(size), decimal.significand, decimal.exponent);
  }
  if (value == 0 && !std::signbit(value)) return put(out, "0");
  // A JSON reader takes "-0" for the integer 0.
  if (value == 0) return put(out, "-0.0");
  if (std::isfinite(value)) return fmt::format_to(out, "{}", value);
  const std::string_view name = std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
  return format == RecordFormat::jsonl ? put_text(out, name, format) : put(out, name);
}

char* put_csv_text(char* out, std::string_view text) {
  // An empty cell is NULL, so the empty string is quoted.
  if (!text.empty() && text.find_first_of(",\"\r\n") == std::string_view::npos) return put(out, text);
  *out++ = '"';
  for (const char letter : text) out = std::fill_n(out, letter == '"' ? 2 : 1, letter);
  return put(out, "\"");
}

char* put_json_text(char* out, std::string_view text) {
  rapidjson::StringBuffer json;
  // A STRING may be cut inside a character, and JSON must be valid UTF-8.
  const std::string whole = is_utf8(text) ? std::string(text) : printable(text, "\t\r\n");
  rapidjson::Writer<rapidjson::StringBuffer>(json).String(whole.data(), whole.size());
  return put(out, {json.GetString(), json.GetSize()});
}

} // namespace

char* put_real(char* out, float value, RecordFormat format) { return put_shortest(out, value, format); }
char* put_real(char* out, double value, RecordFormat format) { return put_shortest(out, value, format); }

char* put_rational(char* out, Rational value, RecordStyle style) {
  const bool json = style.format == RecordFormat::jsonl;
  if (!json && !style.exact)
    return put_real(out, static_cast<double>(value.numerator) / value.denominator, style.format);
  const std::string_view quote = json ? "\"" : "";
  out = put(put_signed(put(out, quote), value.numerator), "/");
  return put(put_signed(out, value.denominator), quote);
}

char* put_text(char* out, std::string_view text, RecordFormat format) {
  switch (format) {
  case RecordFormat::csv: return put_csv_text(out, text);
  case RecordFormat::jsonl: return put_json_text(out, text);
  default: return put(out, text == null_text(format) ? "\"NULL\"" : printable(text));
  }
}

} // namespace rql::present
