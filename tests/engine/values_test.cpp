// The kernels' values, on signals long enough to cross batches and to switch between their quick and careful paths.
#include <array>
#include <cmath>
#include <limits>

#include <rql/format.hpp>

#include "tests/engine/rig.hpp"

namespace rql::test {
namespace {

constexpr double most = std::numeric_limits<std::int32_t>::max();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr std::array aggregates{Aggregate::min, Aggregate::max, Aggregate::sum, Aggregate::avg};

Scalar apply(Kind kind, const Scalar& a, const Scalar& b) { return value::apply(kind, std::array{a, b}); }

Scalar typed(std::optional<double> number, Type type) { return number ? value::convert(*number, {type}) : Scalar(); }

/// An aggregate by the letter of the language. A reducer's sum starts from +0.
Scalar folded(Aggregate aggregate, const std::vector<Scalar>& terms, bool is_reducer = false) {
  Scalar result;
  std::int32_t count = 0;
  for (const Scalar& each : terms) {
    if (value::is_null(each)) continue;
    const Scalar term = value::convert(each, {std::max(value::type_of(each), Type::rational)});
    if (value::is_null(term)) return {};
    if (aggregate == Aggregate::sum || aggregate == Aggregate::avg)
      result = count > 0 ? apply(Kind::add, result, term) : is_reducer ? apply(Kind::add, 0, term) : term;
    else if (count == 0 ||
             value::is_true(apply(aggregate == Aggregate::min ? Kind::less : Kind::greater, term, result)))
      result = term;
    ++count;
  }
  return aggregate == Aggregate::avg ? apply(Kind::divide, result, count) : result;
}

/// Small numbers, with a span of scattered NULLs, one of nothing but NULLs, and one of the given oddities.
Signal eventful(const std::vector<double>& oddities) {
  return [=](std::int64_t index, std::size_t slot) -> std::optional<double> {
    const std::int64_t dice = scrambled(index * 7 + static_cast<std::int64_t>(slot), 1000);
    if ((index >= 400 && index < 500 && dice % 5 == 0) || (index >= 500 && index < 530)) return std::nullopt;
    if (index >= 900 && index < 960)
      return dice % 8 == 0 ? std::nullopt : std::optional(oddities[dice % oddities.size()]);
    return static_cast<double>(dice) / 4 - (oddities.front() > 0 ? 0 : 120);
  };
}

void check_windows(Type type, const Signal& signal, std::int64_t rows) {
  const std::string window = format("(x : {})", rows);
  std::vector<Scalar> values;
  for (std::int64_t index = 0; index < 1400; ++index) values.push_back(typed(signal(index, 0), type));
  check_everywhere(format("DECLARE x {} STREAM s, 1 FILE 's' SELECT MIN{}, MAX{}, SUMC{}, AVG{} STREAM out FROM s",
                          type, window, window, window, window),
                   signal, {rows - 1, std::ssize(values)}, 4, [&](std::int64_t index, std::size_t slot) {
                     const auto newest = values.rend() - index - 1;
                     return folded(aggregates[slot], {newest, newest + rows});
                   });
}

TEST_CASE("whole windows slide through NULLs and overflow, and recover") {
  for (const std::int64_t rows : {2, 9, 20, 260})
    check_windows(Type::integer, eventful({-most - 1, most, -most, 5, most / 2}), rows);
  check_windows(Type::uint, eventful({1, most + 1, most, 7, 8, 9, 10, 11, 12}), 10);
  check_windows(Type::byte, eventful({255, 0}), 10);
}

TEST_CASE("windows over fractions cope with shared and with changing denominators") {
  const Signal signal = eventful({-most, most, 3});
  const auto means = [&](std::int64_t index) {
    std::vector<Scalar> terms;
    for (std::int64_t age = 0; age < 6; ++age) terms.push_back(typed(signal(index - age, 0), Type::integer));
    return folded(Aggregate::avg, terms);
  };
  check_everywhere("DECLARE x INTEGER STREAM s, 1 FILE 's' SELECT AVG(x : 6) AS m STREAM means FROM s VOLATILE "
                   "SELECT MIN(m : 11), MAX(m : 11), SUMC(m : 11), AVG(m : 11) STREAM out FROM means",
                   signal, {15, 1100}, 4, [&](std::int64_t index, std::size_t slot) {
                     std::vector<Scalar> terms;
                     for (std::int64_t age = 0; age < 11; ++age) terms.push_back(means(index - age));
                     return folded(aggregates[slot], terms);
                   });
}

TEST_CASE("floating windows keep their order, signed zeros, infinities and NaN") {
  for (const Type type : {Type::float32, Type::float64}) {
    check_windows(type, eventful({-0.0, 0.0, not_a_number, HUGE_VAL, 1e30, 0.1, 3}), 3);
    check_windows(type, eventful({-0.0, 0.0, not_a_number, HUGE_VAL, 1e30, 0.1, 3}), 13);
  }
  check_windows(Type::float32, eventful({-0.0}), 10);
}

TEST_CASE("a long sum is NULL exactly where a partial sum overflows, even if the total fits") {
  // Runs of 3,000 equal values: a window of 6,000 always adds up to zero, but passes 3,000,000,000 on the way.
  const Signal square = [](std::int64_t index, std::size_t) { return index / 3000 % 2 == 0 ? 1e6 : -1e6; };
  check_everywhere("DECLARE x INTEGER STREAM s, 1 FILE 's' SELECT SUMC(x : 6000) STREAM out FROM s", square,
                   {5999, 12000}, 1, [](std::int64_t index, std::size_t) {
                     const std::int64_t newest_run = index % 3000 + 1;
                     return std::max(newest_run, 3000 - newest_run) > 2147 ? Scalar() : Scalar(Rational{});
                   });
}

TEST_CASE("a filter equals its products, summed in order, at any step") {
  for (const Type type : {Type::integer, Type::float32, Type::float64})
    for (const std::int64_t step : {1, 3}) {
      const Signal samples = eventful({-most, most / 9, 4e7, 1});
      const Signal signal = [&](std::int64_t index, std::size_t slot) {
        return slot < 100 ? samples(index, 0) : 0.7 * static_cast<double>(slot) - 74;
      };
      const std::string query = format("DECLARE x {} STREAM s, 1 FILE 's' DECLARE h {}[20] STREAM taps, 9 FILE 't' "
                                       "SELECT s[_]*taps[_] STREAM terms FROM s@({},20)+taps VOLATILE "
                                       "SELECT * STREAM out FROM MIN(terms)+MAX(terms)+SUMC(terms)+AVG(terms)",
                                       type, type, step);
      check_everywhere(query, signal, {19, 1100 / step}, 4, [&](std::int64_t index, std::size_t slot) {
        std::vector<Scalar> terms;
        for (std::int64_t tap = 0; tap < 20; ++tap)
          terms.push_back(
              apply(Kind::multiply, typed(signal(index * step - tap, 0), type), typed(signal(0, 100 + tap), type)));
        return folded(aggregates[slot], terms, true);
      });
    }
}

TEST_CASE("the kernels of the operators agree with their definition at the edges of each type") {
  const std::vector<double> edges{0,     1,      -1,       2,    3,         -7,           255,  46340,
                                  46341, -65536, most - 1, most, -most - 1, 2 * most + 1, -0.0, HUGE_VAL};
  const std::array kinds{Kind::add,   Kind::subtract, Kind::multiply, Kind::divide,
                         Kind::power, Kind::less,     Kind::not_equal};
  const std::array types{Type::byte, Type::integer, Type::uint, Type::float32};
  for (std::size_t left = 0; left < types.size(); ++left)
    for (const Type right : {types[left], types[(left + 1) % types.size()]}) {
      const Signal signal = [&](std::int64_t index, std::size_t slot) -> std::optional<double> {
        const double number = edges[slot == 0 ? index % 16 : index / 16];
        return value::is_null(typed(number, slot == 0 ? types[left] : right)) ? std::nullopt : std::optional(number);
      };
      const std::string query =
          format("DECLARE a {}, b {} STREAM s, 1 FILE 's' SELECT a+b, a-b, a*b, a/b, a^b STREAM out FROM s ",
                 types[left], right);
      const auto expected = [&](std::int64_t index, std::size_t slot) {
        return apply(kinds[slot], typed(signal(index, 0), types[left]), typed(signal(index, 1), right));
      };
      check_everywhere(query, signal, {0, 256}, 5, expected);

      Rig rig(query + "SELECT * STREAM pair FROM s RULE less ON pair WHEN pair[0] < pair[1] DO DUMP 0 TO 1 "
                      "RULE differs ON pair WHEN pair[0] != pair[1] DO DUMP 0 TO 1",
              signal);
      rig.evaluate({{"pair", {0, 256}}});
      for (std::size_t rule = 0; rule < 2; ++rule) {
        std::vector<std::int64_t> firings;
        for (std::int64_t index = 0; index < 256; ++index)
          if (value::is_true(expected(index, 5 + rule))) firings.push_back(index);
        CHECK(std::ranges::equal(rig.evaluator().firings(rig.id("pair"), rule), firings));
      }
    }
}

TEST_CASE("division by a reciprocal is exact on each side of every multiple") {
  for (const std::int32_t divisor : {3, -7, 49, 1000, 65537, 715827883, 2147483647}) {
    const auto dividend = [=](std::int64_t index) {
      const std::int64_t near =
          (scrambled(index / 3, std::int64_t{1} << 32) - (std::int64_t{1} << 31)) / divisor * divisor;
      return static_cast<std::int32_t>(std::clamp<std::int64_t>(near + index % 3 - 1, -most, most));
    };
    check_everywhere(
        format("DECLARE x INTEGER STREAM s, 1 FILE 's' SELECT x/{}, int(SUMC(x : 1)/{}) STREAM out FROM s", divisor,
               divisor),
        [&](std::int64_t index, std::size_t) { return dividend(index); }, {0, 600}, 2,
        [&](std::int64_t index, std::size_t) { return dividend(index) / divisor; });
  }
}

TEST_CASE("single values follow the language") {
  const auto result = [](Kind kind, const Scalar& a, const Scalar& b) { return shown(apply(kind, a, b)); };
  CHECK(result(Kind::add, 10U, -2) == "UINT 8");
  CHECK(result(Kind::subtract, 1U, 2) == "NULL");
  CHECK(result(Kind::multiply, std::uint8_t{255}, std::uint8_t{255}) == "INTEGER 65025");
  CHECK(result(Kind::divide, -7, 2) == "INTEGER -3");
  CHECK(result(Kind::divide, 1.0, -0.0) == "NULL");
  CHECK(result(Kind::multiply, Rational{1 << 30, 3}, Rational{9, 1 << 30}) == "RATIONAL 3/1");
  CHECK(result(Kind::power, 2, -1) == "INTEGER 0");
  CHECK(result(Kind::power, -2, 31) == "INTEGER -2147483648");
  CHECK(result(Kind::power, Rational{-2, 3}, -3) == "RATIONAL -27/8");
  CHECK(result(Kind::power, Rational{9, 4}, Rational{1, 2}) == "RATIONAL 3/2");
  CHECK(result(Kind::power, 10.0F, 39) == "NULL");
  CHECK(result(Kind::add, std::string("x="), Rational{4, 2}) == "STRING x=2/1");
  CHECK(result(Kind::less, std::string("ab"), std::string("a\xff")) == "INTEGER 1");
  CHECK(result(Kind::logical_and, {}, 0) == "INTEGER 0");
  CHECK(result(Kind::logical_or, {}, 0) == "NULL");
  CHECK(shown(value::apply(Kind::negate, std::array<Scalar, 1>{std::uint8_t{5}})) == "NULL");
  CHECK(shown(value::apply(Kind::negate, std::array<Scalar, 1>{0U})) == "UINT 0");
  CHECK(shown(value::apply(Kind::complement, std::array<Scalar, 1>{std::uint8_t{5}})) == "BYTE 250");
}

TEST_CASE("fused arithmetic and whole powers are NULL just where each step alone would be") {
  const Signal signal = [](std::int64_t index, std::size_t slot) -> std::optional<double> {
    if (index % 41 == 7 && slot == 1) return std::nullopt;
    return index % 29 == 3 && slot == 0 ? 1e200 : static_cast<double>(scrambled(2 * index + slot, 9) - 4);
  };
  const std::string query = "DECLARE x DOUBLE, y DOUBLE STREAM a, 1 FILE 'a' "
                            "SELECT 1 / (2 - x / (y + 1)) + (x - y) * (3 - y), 1 / x^2, y^5 - 1 STREAM out FROM a";
  check_everywhere(query, signal, {0, 700}, 3, [&](std::int64_t index, std::size_t slot) -> Scalar {
    const double x = *signal(index, 0);
    const std::optional<double> y = signal(index, 1);
    if (slot == 1) return x == 0 || x == 1e200 ? Scalar() : 1 / (x * x);
    if (!y) return {};
    if (slot == 2) return *y * *y * *y * *y * *y - 1;
    return *y == -1 || x / (*y + 1) == 2 ? Scalar() : 1 / (2 - x / (*y + 1)) + (x - *y) * (3 - *y);
  });
}

} // namespace
} // namespace rql::test
