// Sources that are lined up by their starts, and the clock of what is made from them.
#include "core/base/clock.hpp"
#include "tests/run/support.hpp"

namespace rql::test {
namespace {

std::string declared(std::string_view stream, std::string_view interval, std::string_view start) {
  return format("DECLARE {}_value INTEGER STREAM {}, {} FILE '{}.txt'{}\n", stream, stream, interval, stream,
                start.empty() ? "" : format(" WITH (start = {})", start));
}

const std::string joined = "SELECT * STREAM x FROM a + b\n";

/// `a` is 1 to 6, and `b` is 10, 20, 30.
struct Pair : Bench {
  explicit Pair(const std::string& query) : Bench(query) { write("b.txt", "10 20 30"); }
  std::string refusal() const {
    const Outcome outcome = run("rql run q.rql");
    CHECK(outcome.code == 1);
    CHECK_FALSE(exists("x"));
    return outcome.err;
  }
};

TEST_CASE("times are read and written in ISO 8601") {
  for (const char* text : {"2024-03-01T09:00:00", "2024-02-29T23:59:59.250Z", "1969-12-31T23:59:59.000001-03:30",
                           "0001-01-01T00:00:00.000000001", "9999-12-31T23:59:59+14:00", "-2.500", "7"})
    CHECK(time_text(parse_time(text).value()) == text);
  CHECK(parse_date("1970-01-02") == Time::local(86'400));
  CHECK(parse_date("1970-01-01 01:00+0100") == Time::zoned(0, 3600));
  CHECK(parse_time("1/3") == Time::plain({1, 3}));
  CHECK(time_text(Time::local({1999, 2000}), 3) == "1970-01-01T00:00:01.000");
  for (const char* text : {"", "-", "1.", "1/0", "24-03-01", "2023-02-29", "2024-03-01T", "2024-03-01T24:00",
                           "2024-03-01T09:60", "2024-03-01T09:00 CET", "2024-03-01T09:00+25:00", "09:00",
                           "2024-03-01T09:00:999999999999", "2024-03-01T09:00:x", "2024-03-01T09:00-x"})
    CHECK_MESSAGE(!parse_time(text), text);
  CHECK(midnight_before(*parse_date("2024-03-01T00:30+01:00")) == parse_date("2024-03-01T00:00+01:00"));
}

TEST_CASE("a time finds its index across the pauses of a clock") {
  const Clock clock{{1, 3}, {{0, Time::zoned(100)}, {6, Time::zoned(200)}}};
  CHECK(clock.at(7) == Time::zoned({601, 3}));
  CHECK(first_index_from(clock, *parse_date(time_text(clock.at(2)))) == 2);
  CHECK(first_index_from(clock, Time::zoned(150)) == 6);
  CHECK(first_index_from(clock, Time::local(201)) == 9);
  CHECK_FALSE(first_index_from({1, {{0, Time::local(0)}}}, Time::zoned(0)));
}

TEST_CASE("sources that meet are lined up by their starts") {
  const auto printed = [](std::string_view a, std::string_view b, const std::string& before = "") {
    return Pair(before + declared("a", "1h", a) + declared("b", "1h", b) + joined).printed("x");
  };
  CHECK(printed("'2024-03-01T09:00'", "'2024-03-01T10:00'") == "1:2,10 2:3,20 3:4,30");
  CHECK(printed("'2024-03-01T09:00'", "'2024-03-01T10:31'") == "2:3,10 3:4,20 4:5,30");
  CHECK(printed("'2024-03-01T09:00'", "'2024-03-01T08:00'") == "1:1,20 2:2,30");
  CHECK(printed("'2024-03-01T09:00+01:00'", "'2024-03-01T09:00Z'") == "1:2,10 2:3,20 3:4,30");
  CHECK(printed("", "7200") == "2:3,10 3:4,20 4:5,30");
  CHECK(printed("1d", "90000.0") == "1:2,10 2:3,20 3:4,30");
  CHECK(printed("", "-3600") == "1:1,20 2:2,30");
  // Plain seconds count from a dated source's first record.
  CHECK(printed("'2024-03-01T09:00'", "2h") == "2:3,10 3:4,20 4:5,30");
  CHECK(printed("'2024-03-01T09:00'", "") == "0:1,10 1:2,20 2:3,30");
  CHECK(printed("'2024-03-01T09:00'", "2h", "START MIDNIGHT\n") == "11:3,10 12:4,20 13:5,30");
}

TEST_CASE("sources that do not meet each begin at index 0, even if they share a constant") {
  const Pair bench(declared("a", "1", "100") + declared("b", "1", "'2024-03-01'") + declared("c", "1", "5") +
                   "SELECT * STREAM x FROM a + c\nSELECT * STREAM y FROM b + c\n");
  bench.write("c.txt", "7");
  CHECK(bench.printed("y") == "0:10,7 1:20,7 2:30,7");
  CHECK(bench.printed("x") == "0:1,7 1:2,7 2:3,7 3:4,7 4:5,7 5:6,7");
}

TEST_CASE("START sets time 0, and leaves out what is earlier") {
  const auto printed = [](std::string_view start) {
    return Pair(declared("b", "1h", "'2024-03-01T02:00+01:00'") + format("START {}\n", start)).printed("b");
  };
  CHECK(printed("MIDNIGHT") == "2:10 3:20 4:30");
  CHECK(printed("'2024-03-01T01:00'") == "1:10 2:20 3:30");
  CHECK(printed("'2024-03-01T02:00Z'") == "0:20 1:30");
  CHECK(printed("'2024-03-01T02:10'") == "1:20 2:30");
  CHECK(printed("'1000-03-01T02:00'") == "8976216:10 8976217:20 8976218:30");
  CHECK(Bench("DECLARE start INTEGER STREAM midnight, 1 FILE 'a.txt'\nSELECT start STREAM start FROM midnight")
            .printed("start") == "0:1 1:2 2:3 3:4 4:5 5:6");
}

TEST_CASE("what cannot be lined up is refused") {
  const auto refusal = [](std::string_view a, std::string_view b, const std::string& before = "") {
    return Pair(before + declared("a", "1", a) + declared("b", "1", b) + joined).refusal();
  };
  CHECK_CONTAINS(refusal("0", "6"), "'a' and 'b' do not overlap");
  CHECK_CONTAINS(refusal("3", "0"), "WITH (start = ");
  CHECK_CONTAINS(refusal("'2024-03-01'", "'2024-03-01T00:00+01:00'"), "WITH (start = '2024-03-01T00:00:00+01:00')");
  CHECK_CONTAINS(refusal("'2024-03-01'", "'2024-03-01'", "START '2024-03-02'\n"), "ends before START");
  CHECK_CONTAINS(refusal("'2024-03-01'", "", "START '2024-03-01T00:00Z'\n"), "START has a zone");
  CHECK_CONTAINS(refusal("1", "", "START MIDNIGHT\n"), "START needs a source whose start has a date");
  CHECK_CONTAINS(refusal("'noon'", ""), "the start 'noon' is not a time");
  CHECK_CONTAINS(refusal("", "", "START '1 March'\n"), "not a date");
  CHECK_CONTAINS(refusal("", "", "START MIDNIGHT START MIDNIGHT\n"), "only once");
}

TEST_CASE("a late source gives what a shifted one does") {
  const std::string rest = "SELECT * STREAM met FROM a + b VOLATILE\n"
                           "SELECT mean(b[0]), count(b[0]), first(b[0]) STREAM blocks FROM b EVERY 5\n"
                           "SELECT ema(b[0], 0.5), mean(b[0] : 3) STREAM smooth FROM b\n"
                           "SELECT * STREAM woven FROM a # b\n"
                           "SELECT * STREAM slid FROM b@(2, 3)\n"
                           "SELECT * STREAM thinned FROM b - 3\n"
                           "SELECT * STREAM resampled FROM resample(b, 2)\n"
                           "RULE high ON smooth WHEN smooth[1] > 104 AND smooth[1] < 106 DO DUMP -2 TO 2\n";
  const Bench bench(declared("a", "1", "") + declared("b", "1", "7") + rest);
  bench.write("shifted.rql", declared("a", "1", "") + "DECLARE b_value INTEGER STREAM early, 1 FILE 'b.txt'\n" +
                                 "SELECT * STREAM b FROM early>7 VOLATILE\n" + rest);
  bench.output("seq 60 >a.txt; seq 101 150 >b.txt; rql run shifted.rql --storage shifted; rql compile q.rql --format "
               "json >saved.json; rql run saved.json --storage late --threads 3; rql verify q.rql");
  bench.output("cmp {shifted,late}/smooth_high_dump.tmp; for s in blocks smooth woven slid thinned resampled; do "
               "rql cat shifted/$s --format csv >one && rql cat late/$s --format csv >other && "
               "test $(wc -l <one) -gt 5 && cmp one other || exit 1; done");
  CHECK(bench.output("for i in 1 2 3; do rql run q.rql --print smooth --format csv --part $i/3 --storage part$i | "
                     "tail -n +2; done") == bench.output("rql run q.rql --print smooth --format csv | tail -n +2"));
}

TEST_CASE("an origin may pass 32 bits") {
  const Pair bench("START '2024-01-01'\n" + declared("b", "1/48000", "'2024-03-01'") +
                   "SELECT sum(b[0] : 2), diff(b[0]) STREAM x FROM b");
  CHECK(bench.printed("x") == "248832000001:30,10 248832000002:50,10");
}

TEST_CASE("a FIFO takes a start too") {
  const Pair bench(declared("a", "1", "") + declared("b", "1", "2") + joined);
  CHECK(Bench::on_one_line(bench.output("rm b.txt; mkfifo b.txt; echo 10 20 30 >b.txt & "
                                        "rql run q.rql --print x --format csv")) == "2:3,10 3:4,20 4:5,30");
}

} // namespace
} // namespace rql::test
