// Records as a table, CSV and JSON Lines.
#include <cmath>
#include <random>

#include <fmt/core.h>

#include "core/host/clock_texts.hpp"
#include "core/run/printing.hpp"
#include "fixtures.hpp"

using namespace rql;
using namespace rql::test;

namespace {

std::string printed(const value::Schema& schema, const std::string& bytes, const run::PrintStyle& style,
                    const std::vector<std::uint8_t>& valid = {}, std::int64_t first = 9) {
  const value::Records records{first, bytes.size() / value::record_bytes(schema),
                               reinterpret_cast<const std::byte*>(bytes.data()),
                               valid.empty() ? nullptr : valid.data()};
  const host::StreamFacts facts{"s", schema, 1, {}, nullptr, first, first + static_cast<std::int64_t>(records.count)};
  run::Output output(run::bundled_writer(style.format), facts, style.applied_to({}), nullptr, ignore);
  run::Output::Draft draft(schema);
  std::string text;
  output.print_to([&](std::string_view more) { text += more; });
  output.open(records);
  output.prepare(records, draft);
  output.take(records, draft);
  return text;
}

/// One value's text, without the line around it.
std::string cell(Shape shape, const std::string& bytes, const std::string& format) {
  std::string line = printed({{"v", shape}}, bytes, {format});
  if (format == "jsonl") return line.erase(line.size() - 3).substr(line.find("\"v\":") + 4);
  return line.erase(line.size() - 1).substr(line.find('9') + (format == "csv" ? 2 : 3));
}

template <class T>
std::string number(T value, const std::string& format = "csv") {
  return cell({type_of<T>}, {reinterpret_cast<const char*>(&value), sizeof value}, format);
}

std::string text(const std::string& value, const std::string& format) {
  return cell({Type::string, std::ssize(value)}, value, format);
}

} // namespace

TEST_CASE("the three formats show the same records") {
  const value::Schema schema{{"n", {Type::integer}, 2}, {"word", {Type::string, 4}}, {"mean", {Type::rational}}};
  const std::string bytes = raw({-70000, 2}) + "full" + raw({-1, 4, 0, 0}) + std::string("é\0x", 4) + raw({0, 1});
  const std::vector<std::uint8_t> valid{1, 1, 1, 1, 0, 0, 1, 0};
  CHECK(printed(schema, bytes, {"table"}, valid) == "index    n[0]  n[1]  word   mean\n"
                                                    "    9  -70000     2  full  -0.25\n"
                                                    "   10    NULL  NULL  é      NULL\n");
  CHECK(printed(schema, bytes, {"csv", true}, valid) == "index,n[0],n[1],word,mean\n9,-70000,2,full,-1/4\n10,,,é,\n");
  CHECK(printed(schema, bytes, {"jsonl"}, valid) ==
        R"({"stream":"s","index":9,"fields":{"n[0]":-70000,"n[1]":2,"word":"full","mean":"-1/4"}})"
        "\n"
        R"({"stream":"s","index":10,"fields":{"n[0]":null,"n[1]":null,"word":"é","mean":null}})"
        "\n");
}

TEST_CASE("numbers keep every digit that matters, and no more") {
  CHECK(number(INT32_MIN) == "-2147483648");
  CHECK(number(UINT32_MAX) == "4294967295");
  CHECK(number(std::uint8_t{255}) == "255");
  CHECK(number(0.1F) == "0.1");
  CHECK(number(0.1 + 0.2) == "0.30000000000000004");
  CHECK(number(-2.2250738585072014e-308) == "-2.2250738585072014e-308");
  CHECK(number(Rational{-8, 3}) == "-2.6666666666666665");
  CHECK(number(-HUGE_VAL) == "-inf");
  CHECK(number(-NAN, "jsonl") == "\"nan\"");
  CHECK(number(-0.0, "jsonl") == "-0.0");
}

TEST_CASE("whole numbers of every length are printed in full") {
  for (std::int64_t power = 1; power <= INT32_MAX; power *= 10)
    for (const std::int64_t value : {power - 1, power, power + 1, 2 * power - 1, -power, 1 - power})
      CHECK(number(static_cast<std::int32_t>(value)) == std::to_string(value));

  for (std::int64_t power = 100; power < INT64_MAX / 10; power *= 10) {
    const std::string lines = printed({{"v", {Type::byte}}}, std::string(30, 0), {"csv"}, {}, 10 * power - 15);
    std::string expected = "index,v\n";
    for (std::int64_t index = 10 * power - 15; index < 10 * power + 15; ++index)
      expected += std::to_string(index) + ",0\n";
    CHECK(lines == expected);
  }
}

TEST_CASE("numbers of every size are spelt as fmt spells them") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 1500; ++i) {
    const auto whole = static_cast<std::int64_t>(random()) >> random() % 64;
    const double real = static_cast<double>(whole | 1) / std::pow(10.0, static_cast<double>(random() % 30) - 6);
    REQUIRE(number(static_cast<std::int32_t>(whole)) == fmt::format("{}", static_cast<std::int32_t>(whole)));
    REQUIRE(number(real) == fmt::format("{}", real));
    REQUIRE(number(static_cast<float>(real)) == fmt::format("{}", static_cast<float>(real)));
  }
  for (const double edge : {0.0, 1e-4, 1e16, 1.0})
    for (const double real : {edge, std::nextafter(edge, 0), std::nextafter(edge, 1e30)})
      CHECK(number(real) == fmt::format("{}", real));
}

TEST_CASE("text stays text, and is never taken for NULL") {
  CHECK(text("a,\"b\"\n", "csv") == "\"a,\"\"b\"\"\n\"");
  CHECK(text(std::string(2, '\0'), "csv") == "\"\"");
  CHECK(text("NA", "csv") == "\"NA\"");
  CHECK(text(" pad", "csv") == "\" pad\"");
  CHECK(text("=1+1", "csv") == "'=1+1");
  CHECK(text("\"\\\x01\n", "jsonl") == R"("\"\\\u0001\n")");
  CHECK(text("cut \xC5", "jsonl") == R"("cut \\xc5")");
  CHECK(text("\x1b[2J", "table") == "\\x1b[2J");
  CHECK(text("NULL", "table") == "\"NULL\"");
  CHECK(text(std::string(50'000, '\x01'), "jsonl").size() == 300'002);
}

TEST_CASE("a column of clock times is what the calendar gives, over midnights and pauses") {
  for (const Fraction interval : {Fraction(1, 360), Fraction(7, 3), Fraction(4999), Fraction(1, 1'000'000'007)})
    for (const char* start : {"2024-02-28T23:59:58.9999996+01:00", "1969-12-31T23:59:59", "2024-12-31T12:00Z"}) {
      const Time time = parse_date(start).value();
      const Clock clock{interval, {{5, time}, {500, time + 100'000'000}}};
      host::ClockTexts texts(clock);
      for (std::int64_t index = 0; index < 600; ++index)
        REQUIRE(texts.at(index) == time_text(clock.at(index), decimals_of(clock)));
    }
}
