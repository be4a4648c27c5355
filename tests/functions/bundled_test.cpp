// The bundled scalar functions, at the edges of each type.
#include <random>

#include <rql/format.hpp>

#include "calling.hpp"

namespace rql::test {
namespace {

constexpr std::int32_t lowest = std::numeric_limits<std::int32_t>::min();
constexpr std::int32_t highest = std::numeric_limits<std::int32_t>::max();
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class T>
std::string of(std::string_view name, const std::vector<std::optional<T>>& rows) {
  return call(bundled(), name, {column(rows)});
}

TEST_CASE("functions that go through DOUBLE keep their argument's type") {
  CHECK(of<std::int32_t>("Sqrt", {8, -1, null, highest}) == "INTEGER: 2 NULL NULL 46340");
  CHECK(of<std::uint8_t>("sqrt", {255}) == "BYTE: 15");
  CHECK(of<std::uint32_t>("SQRT", {4294967295}) == "UINT: 65535");
  CHECK(of<float>("Sqrt", {2.0F, -1.0F}) == "FLOAT: 1.4142135 nan");
  CHECK(of<std::int32_t>("log", {0, 1, 8}) == "INTEGER: NULL 0 2");
  CHECK(of<double>("log", {0.0, 1.0}) == "DOUBLE: -inf 0");
  CHECK(of<std::uint32_t>("log2", {1024, 1023}) == "UINT: 10 9");
  CHECK(of<std::uint8_t>("tan", {1, 2, 3}) == "BYTE: 1 NULL 0");
}

TEST_CASE("sin, cos and exp give a finite DOUBLE or NULL") {
  CHECK(of<double>("sin", {0.0, infinity, not_a_number}) == "DOUBLE: 0 NULL NULL");
  CHECK(of<double>("cos", {0.0, null}) == "DOUBLE: 1 NULL");
  CHECK(of<double>("exp", {0.0, 1000.0, -infinity}) == "DOUBLE: 1 NULL 0");
  CHECK(choice(bundled(), "sin", {{Type::byte}}) == "(DOUBLE) DOUBLE");
}

TEST_CASE("types that a function does not list are refused") {
  for (const char* name : {"Sqrt", "sin", "cos", "exp", "tan", "log", "log2"})
    CHECK(choice(bundled(), name, {{Type::rational}}) ==
          format("'{}' over a RATIONAL value is not implemented; convert the argument with to_double", name));
  for (const char* name : {"Sqrt", "Abs", "Floor", "IsZero"})
    CHECK(choice(bundled(), name, {{Type::string, 4}}) == format("'{}' is not defined for string operands", name));
  CHECK(choice(bundled(), "Length", {{Type::integer}}) ==
        "'Length' is defined for string operands only, not for (INTEGER)");
}

TEST_CASE("rounding is exact") {
  const std::vector<std::optional<Rational>> fractions{Rational{-5, 2}, Rational{10, 4}, Rational{lowest, 1},
                                                       Rational{highest - 1, highest}, Rational{highest / 2, highest}};
  CHECK(of("Floor", fractions) == "RATIONAL: -3/1 2/1 -2147483648/1 0/1 0/1");
  CHECK(of("Ceil", fractions) == "RATIONAL: -2/1 3/1 -2147483648/1 1/1 1/1");
  CHECK(of("trunc", fractions) == "RATIONAL: -2/1 2/1 -2147483648/1 0/1 0/1");
  CHECK(of("round", fractions) == "RATIONAL: -3/1 3/1 -2147483648/1 1/1 0/1");
  CHECK(of<std::uint32_t>("round", {4294967295}) == "UINT: 4294967295");
  CHECK(of<double>("Ceil", {-0.5, infinity, not_a_number}) == "DOUBLE: -0 inf nan");
  CHECK(of<double>("round", {0.49999999999999994, 0.5, -0.2, 2.5, 4503599627370497.0}) ==
        "DOUBLE: 0 1 -0 3 4503599627370497");
}

TEST_CASE("round agrees with the C library on both sides of every half") {
  std::vector<std::optional<float>> rows;
  std::string expected = "FLOAT:";
  for (int bits = 0; bits < 26; ++bits)
    for (const float half : {std::ldexp(1.0F, bits) - 0.5F, -std::ldexp(1.0F, bits) - 1.5F})
      for (const float x : {std::nextafter(half, 0.0F), half, std::nextafter(half, 2 * half)})
        expected += format(" {}", std::round(*rows.emplace_back(x)));
  CHECK(of("round", rows) == expected);
}

TEST_CASE("mod is exact, for a quotient of any size") {
  std::mt19937_64 random(1);
  std::vector<std::optional<double>> wholes{1e308, 5, 5, 0, -6, 3e-323}, divisors{1e307, infinity, -5, 2, 3, 1e-323};
  for (int i = 0; i < 400; ++i) {
    const double divisor = *divisors.emplace_back(std::uniform_real_distribution(-9.0, 9.0)(random));
    // The products lie on either side of a whole multiple, where the quotient rounds the wrong way.
    wholes.emplace_back(divisor * static_cast<double>(random() >> (28 + i % 36)));
  }
  std::string expected = "DOUBLE:";
  for (std::size_t i = 0; i < wholes.size(); ++i) expected += format(" {}", std::fmod(*wholes[i], *divisors[i]));
  CHECK(call(bundled(), "mod", {column(wholes), column(divisors)}) == expected);
  CHECK(call(bundled(), "mod", {column<float>({1.0F, 7.5F}), column<float>({0.0F, -2.0F})}) == "FLOAT: NULL 1.5");
}

TEST_CASE("Abs is NULL where its type has no room, judged in lowest terms") {
  CHECK(of<std::int32_t>("Abs", {-3, lowest, highest}) == "INTEGER: 3 NULL 2147483647");
  CHECK(of<Rational>("Abs", {Rational{lowest, 2}, Rational{lowest, 3}, Rational{-1, 3}}) ==
        "RATIONAL: 1073741824/1 NULL 1/3");
  CHECK(of<float>("Abs", {-0.0F, -2.5F}) == "FLOAT: 0 2.5");
}

TEST_CASE("tests for zero and for NULL") {
  CHECK(of<double>("IsZero", {-0.0, not_a_number, null}) == "INTEGER: 1 0 NULL");
  CHECK(of<Rational>("IsNonZero", {Rational{0, 7}, Rational{1, 7}}) == "INTEGER: 0 1");
  CHECK(of<std::string_view>("isnull", {"", null}) == "INTEGER: 0 1");
  CHECK(of<float>("isnull", {1.0F, 0.0F}) == "INTEGER: 0 0");
  CHECK(of<Rational>("null2zero", {Rational{1, 3}, null}) == "RATIONAL: 1/3 0/1");
  CHECK(of<std::string_view>("null2zero", {"ab", null}) == "STRING: 'ab' '0'");
  CHECK(choice(bundled(), "null2zero", {{Type::string, 5}}) == "(STRING) STRING[5]");
  CHECK(of<std::string_view>("Length", {"", "abc", null}) == "INTEGER: 0 3 NULL");
}

TEST_CASE("conversions") {
  CHECK(of<double>("int", {-2.9, 2147483647.9, 2147483648.0, not_a_number}) == "INTEGER: -2 2147483647 NULL NULL");
  CHECK(of<std::uint32_t>("to_integer", {2147483647, 2147483648}) == "INTEGER: 2147483647 NULL");
  CHECK(of<Rational>("to_integer", {Rational{-7, 2}, Rational{highest - 1, highest}}) == "INTEGER: -3 0");
  CHECK(of<std::string_view>("to_integer", {"12.9kg", " 12", "+1", "-0", "3000000000"}) ==
        "INTEGER: 12 NULL NULL 0 NULL");
  CHECK(of<std::string_view>("real", {"0.1x", "1e", "1e999", "1e-999", "5e-324", "INF"}) ==
        "DOUBLE: 0.1 1 NULL NULL 5e-324 inf");
  CHECK(of<double>("float", {1e300, 0.1}) == "FLOAT: inf 0.1");
  CHECK(of<Rational>("str", {Rational{4, 2}, null}) == "STRING: '2/1' NULL");
  CHECK(of<double>("to_string", {2.5, -0.0, -not_a_number, -infinity}) ==
        "STRING: '2.500000' '-0.000000' 'nan' '-inf'");
  CHECK(of<std::uint8_t>("to_string", {65}) == "STRING: '65'");
  CHECK(choice(bundled(), "to_string", {{Type::string, 5}}) == "(STRING) STRING[32]");
  CHECK(choice(bundled(), "to_string", {{Type::integer}}, 4) == "(INTEGER) STRING[4]");
}

TEST_CASE("to_float divides a RATIONAL's lowest terms") {
  std::mt19937 random(1);
  std::vector<std::optional<Rational>> rows;
  std::string expected = "FLOAT:";
  for (int i = 0; i < 500; ++i) {
    const auto draw = [&](unsigned below) { return static_cast<std::int32_t>(random() % below) + 1; };
    const Rational terms = Rational{draw(1U << 22), draw(1000)}.reduced();
    const std::int32_t factor = draw(i % 2 == 0 ? 3 : 500);
    rows.emplace_back(Rational{terms.numerator * factor, terms.denominator * factor});
    expected += format(" {}", static_cast<float>(terms.numerator) / static_cast<float>(terms.denominator));
  }
  CHECK(of("to_float", rows) == expected);
}

} // namespace
} // namespace rql::test
