// Parsing JSON into RapidJSON's tree, with numbers that are exact.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

#include <fast_float/fast_float.h>
#include <rapidjson/document.h>
#include <rapidjson/memorystream.h>

namespace rql {

/// RapidJSON 1.1 indexes past its tables of powers when it converts a number such as 0.0000000001e-2147483639, so the
/// parser is asked only for the digits.
class JsonDocument : public rapidjson::Document {
public:
  using rapidjson::Document::Document;

  /// Takes the place of Parse(). `Flags` are the parser's.
  template <unsigned Flags = rapidjson::kParseNoFlags>
  rapidjson::ParseResult read(std::string_view text) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    rapidjson::ParseResult result;
    auto parse = [&](rapidjson::Document& /*self*/) {
      result = rapidjson::Reader().Parse < Flags | rapidjson::kParseNumbersAsStringsFlag > (stream, *this);
      return !result.IsError();
    };
    Populate(parse);
    // Only RawNumber() ever stops the parser.
    if (result.Code() == rapidjson::kParseErrorTermination)
      result.Set(rapidjson::kParseErrorNumberTooBig, result.Offset());
    return result;
  }

  /// What the parser calls with each number.
  bool RawNumber(const char* digits, rapidjson::SizeType size, bool /*copy*/) {
    const char* const end = digits + size;
    const auto fits = [&](auto& whole) {
      const auto [stop, error] = std::from_chars(digits, end, whole);
      return error == std::errc() && stop == end;
    };
    if (std::int64_t whole = 0; fits(whole)) return Int64(whole);
    if (std::uint64_t whole = 0; fits(whole)) return Uint64(whole);
    double real = 0;
    fast_float::from_chars(digits, end, real);
    return std::isfinite(real) && Double(real);
  }
};

} // namespace rql
