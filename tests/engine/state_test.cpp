// Recurrences, aggregates, blocks and stream operators: where they start, what they keep, and what they skip.
#include <array>
#include <cmath>

#include <rql/format.hpp>

#include "core/base/diagnostic.hpp"
#include "core/value/rational.hpp"
#include "tests/engine/rig.hpp"

namespace rql::test {
namespace {

const std::string doubles = "DECLARE x DOUBLE STREAM s, 1/100 FILE 's' ";

/// Whole numbers, whose sums are exact in any order, with one in ten missing.
std::optional<double> gappy(std::int64_t index, std::size_t /*slot*/ = 0) {
  if (scrambled(-index, 10) == 0) return std::nullopt;
  return static_cast<double>(scrambled(index, 1000) - 500);
}

std::optional<double> ramp(std::int64_t index, std::size_t /*slot*/) { return static_cast<double>(index); }

double sum_of(Range range) {
  double sum = 0;
  for (std::int64_t index = range.first; index < range.end; ++index) sum += gappy(index).value_or(0);
  return sum;
}

/// The records of two queries, as text that tells any two values apart.
void check_same(const std::string& query, const std::string& reference, const Signal& signal, Range range) {
  const std::vector<Scalar> expected = Rig(reference, signal).out(range);
  const std::size_t width = expected.size() / range.size();
  check_everywhere(query, signal, range, width, [&](std::int64_t index, std::size_t slot) {
    return expected[(index - range.first) * width + slot];
  });
}

TEST_CASE("a recurrence starts where its own arguments do, whichever record is asked for first") {
  const std::string query = doubles + "SELECT cumsum(coalesce(x, 0)), cumsum(1 + 0*count(x : 5)), count(x : 20) * 0 "
                                      "STREAM out FROM late SELECT x AS x STREAM late FROM s>7 VOLATILE";
  check_everywhere(query, gappy, {1200, 1500}, 3, [](std::int64_t index, std::size_t slot) -> Scalar {
    if (slot == 2) return 0;
    return slot == 0 ? sum_of({0, index - 6}) : static_cast<double>(index - 10);
  });
}

TEST_CASE("a recurrence goes back to its start for an earlier record, and never for a later one") {
  Rig rig(doubles + "SELECT cumsum(x) STREAM out FROM s", ramp, {64});
  CHECK(rig.out({1000, 1001}).back() == Scalar(500500.0));
  CHECK(rig.out({2000, 2001}).back() == Scalar(2001000.0));
  CHECK(rig.records_read == 2001);
  CHECK(rig.out({10, 11}).back() == Scalar(55.0));
}

TEST_CASE("a jump goes far back only while a gap lasts") {
  Rig rig("DECLARE x DOUBLE STREAM a, 1 FILE 'a' SELECT diff(x) STREAM out FROM a",
          [](std::int64_t index, std::size_t) {
            return index >= 60'000 && index < 140'000 ? std::nullopt : std::optional<double>(index);
          },
          {.longest_warm_up = 1e9});
  CHECK(rig.out({140'000, 140'001}) == std::vector<Scalar>{80'001.0});
  CHECK(rig.out({200'000, 200'001}) == std::vector<Scalar>{1.0});
  rig.records_read = 0;
  CHECK(rig.out({1'000'000, 1'000'001}) == std::vector<Scalar>{1.0});
  CHECK(rig.records_read < 70'000);
}

TEST_CASE("under EVERY a recurrence sees every record, unless it stands around a block") {
  check_everywhere(doubles + "SELECT cumsum(x), cumsum(count(x)), sum(diff(x)), time() STREAM out FROM s EVERY 4", ramp,
                   {0, 300}, 4, [](std::int64_t block, std::size_t slot) {
                     const auto last = static_cast<double>(4 * block + 3);
                     const double all[] = {last * (last + 1) / 2, last + 1, block == 0 ? 3.0 : 4.0, last / 100};
                     return all[slot];
                   });
}

TEST_CASE("the first block of a late stream does without the records that it lacks") {
  Rig rig(doubles + "SELECT * STREAM late FROM s>6 VOLATILE "
                    "SELECT count(late[0]), sum(late[0]), SUMC(late[0]) STREAM out FROM late EVERY 4",
          ramp);
  CHECK(rig.out({1, 3}) == std::vector<Scalar>{2, 1.0, 1.0, 4, 14.0, 14.0});
}

TEST_CASE("a built-in aggregate of a block is that of a window as wide") {
  const Signal awkward = [](std::int64_t index, std::size_t) -> std::optional<double> {
    const std::int64_t choice = scrambled(index / 3, 40);
    if (choice < 4) return std::array{0.0, -0.0, std::nan(""), HUGE_VAL}[choice];
    return index % 400 < 30 ? std::nullopt : std::optional(std::sin(index) * (choice < 20 ? -1e9 : 0));
  };
  const auto query = [](const char* type, const char* width, int step) {
    return format(
        "DECLARE x {} STREAM s, 1 FILE 's' SELECT MIN(x{}), MAX(x{}), AVG(x{}), SUMC(x{}) STREAM out FROM s EVERY {}",
        type, width, width, width, width, step);
  };
  for (const char* type : {"DOUBLE", "FLOAT"}) {
    check_same(query(type, "", 3), query(type, " : 3", 3), awkward, {0, 400});
    check_same(query(type, "", 20), query(type, " : 20", 20), awkward, {0, 100});
  }
  const Signal large = [](std::int64_t index, std::size_t) { return gappy(index).value_or(0) * 2e6; };
  check_same(query("INTEGER", "", 20), query("INTEGER", " : 20", 20), large, {0, 100});
}

TEST_CASE("windows that are computed only where they are kept have the bits of all windows") {
  const Signal wave = [](std::int64_t index, std::size_t) {
    return gappy(index) ? std::optional(std::sin(index)) : std::nullopt;
  };
  const std::string all = doubles + "SELECT Sqrt(Abs(AVG(x : 50))), mean(x : 50) + median(x : 7) STREAM all FROM s ";
  for (const char* interval : {"3/100", "1/2", "7"})
    check_same(format("{} VOLATILE SELECT * STREAM out FROM all - {}", all, interval),
               format("{} SELECT * STREAM out FROM all - {}", all, interval), wave, {17, 29});
}

TEST_CASE("catching up lets the sources forget all but the newest records, however long a block is") {
  Rig rig(doubles + "SELECT sum(x), MAX(x), cumsum(x) STREAM out FROM s EVERY 10000", ramp);
  std::vector<std::int64_t> next(rig.id("out") + 1, 0);
  std::vector<std::int64_t> available = next;
  for (available[rig.id("s")] = 500; available[rig.id("s")] < 10000; available[rig.id("s")] += 500)
    CHECK(rig.catch_up(next, available)[rig.id("s")] == available[rig.id("s")]);
  CHECK(rig.out({0, 1}) == std::vector<Scalar>{49995000.0, 9999.0, 49995000.0});
  CHECK(rig.records_read == 10000);
}

TEST_CASE("the memory of a block does not depend on its length") {
  const auto bytes = [](const char* length) {
    return Rig(format("{} SELECT rms(x), AVG(x), MAX(x) STREAM out FROM s EVERY {}", doubles, length), ramp)
        .program()
        .evaluator_bytes();
  };
  CHECK(bytes("500h") < 2 * bytes("1min"));
}

TEST_CASE("a stream operator is NULL just where it reads a NULL") {
  check_everywhere(doubles + "SELECT * STREAM out FROM interpolate(s, 1/200)", gappy, {0, 900}, 1,
                   [](std::int64_t index, std::size_t) -> Scalar {
                     const std::optional<double> before = gappy(index / 2);
                     const std::optional<double> after = gappy((index + 1) / 2);
                     return before && after ? Scalar((*before + *after) / 2) : Scalar();
                   });
}

TEST_CASE("a wide record is the same whether it is packed whole or slot by slot") {
  const Signal rare_gaps = [](std::int64_t index, std::size_t) {
    return index % 97 == 0 ? std::nullopt : std::optional(std::sin(index));
  };
  check_same(doubles + "SELECT * STREAM out FROM spectrum(s, 4, 3)",
             doubles +
                 "SELECT bins[2], bins[0], bins[1] STREAM turned FROM bins VOLATILE SELECT * STREAM bins FROM "
                 "spectrum(s, 4, 3) VOLATILE SELECT turned[1] / 1, turned[2] / 1, turned[0] / 1 STREAM out FROM turned",
             rare_gaps, {0, 400});
}

TEST_CASE("sliding sums of unlike fractions equal those added one by one") {
  for (const double scale : {1.0, 3e4, 1e6}) {
    const Signal signal = [=](std::int64_t index, std::size_t) {
      return gappy(index) ? std::optional((*gappy(index) + 200) * scale) : std::nullopt;
    };
    const std::string means = "DECLARE x INTEGER STREAM s, 1 FILE 's' SELECT AVG(x : 4) AS m STREAM means FROM s ";
    const std::vector<Scalar> terms = Rig(means + "SELECT m STREAM out FROM means", signal).out({3, 900});
    check_everywhere(means + "SELECT SUMC(m : 40) STREAM out FROM means", signal, {42, 900}, 1,
                     [&](std::int64_t index, std::size_t) {
                       std::optional<Rational> sum = Rational{};
                       for (std::int64_t age = 0; sum && age < 40; ++age)
                         if (const auto* const term = std::get_if<Rational>(&terms[index - 3 - age]))
                           sum = value::add(*sum, *term);
                       return sum ? Scalar(sum->reduced()) : Scalar();
                     });
  }
}

TEST_CASE("threads that share the batches of a recurrence read each record once, and report the earliest failure") {
  const Signal faulty = [](std::int64_t index, std::size_t) -> std::optional<double> {
    if (index >= 50'000) throw Error(Fault::run, format("record {}", index));
    return static_cast<double>(index);
  };
  Rig rig(doubles + "SELECT cumsum(MAX(cumsum(1 + 0*x) : 40)) STREAM out FROM s", faulty, {16});
  CHECK(rig.with_helpers(3, [&] { return rig.out({39'999, 40'000}); }).back() == Scalar(20'000.0 * 40'001 - 780));
  CHECK(rig.records_read == 40'000);
  CHECK_THROWS_WITH(rig.with_helpers(3, [&] { return rig.out({60'000, 60'001}); }), "record 50000");
}

TEST_CASE("a long evaluation can be abandoned") {
  Rig rig(doubles + "SELECT cumsum(x) STREAM out FROM s", ramp, {100});
  rig.on_poll = [&] {
    if (rig.records_read >= 1000) throw Error(Fault::run, "enough");
  };
  CHECK_THROWS_WITH(rig.out({1'000'000'000, 1'000'000'001}), "enough");
  CHECK(rig.records_read < 1200);
}

} // namespace
} // namespace rql::test
