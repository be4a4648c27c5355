// CSV files as loggers and instruments write them: odd rows, options, columns of times, and live lines.
#include <cmath>
#include <cstring>
#include <utility>

#include <rql/format.hpp>

#include "reading.hpp"

namespace rql::test {
namespace {

using namespace std::string_view_literals;

std::string logged(std::string_view content, const host::WrittenOptions& with = {},
                   const value::Schema& schema = {real("v")}, Fraction interval = 1) {
  const Sandbox box;
  box.write("log.csv", content);
  return contents_with(with, box.path("log.csv"), schema, interval);
}

std::string declared(std::string_view content) {
  const Sandbox box;
  box.write("log.csv", content);
  return declarations(box.path("log.csv"));
}

TEST_CASE("what a logger leaves unsaid is worked out, and what is passed over is told") {
  CHECK(logged("v\n-999.00\n1\n", {{"missing", "-999"}}) == logged("v\nNA\n1\n"));
  CHECK_CONTAINS(declared("time,v\n[ms],V\n0,1\n10,2\n20,3\n"), "1/100 FILE '' WITH (time = 'time', time_unit = 'ms')");
  const std::string_view midnight = "Date,Time,v\n2024-01-01,23:59:58,1\n2024-01-01,23:59:59,2\n"
                                    "2024-01-02,00:00:00,3\n2024-01-02,00:00:02,4\n";
  CHECK(logged(midnight, {{"time", "Time"}}) == logged("v\n1\n2\n3\nNA\n4\n"));
  CHECK_CONTAINS(declared(midnight), "WITH (time = 'Time')");
  CHECK(logged("t,v\n0,1\n1e9,2\n1,3\n", {{"time", "t"}, {"bad_rows", "skip"}}).starts_with("1|3\nnote 3"));
  CHECK_CONTAINS(logged("read failed\nread failed\n1,2\n3,4\n", {}, {real("a"), real("b")}), "taken for a title");
  CHECK_CONTAINS(logged("v\n1\nread failed\nread failed\n"), "footer of 2 rows");
}

TEST_CASE("a row of units is skipped, and said to be") {
  CHECK(logged("time,v\ns,g\n0,0.1\n0.01,0.3", {}, {real("v")}, {1, 100})
            .starts_with("0.1|0.3\nnote 2: this row of units"));
  CHECK(logged("X,v,Start,Increment,\nSequence,Volt,-6e-3,1e-5,\n0,0.12,\n1,0.16,\n").starts_with("0.12|0.16\nnote 2"));
  CHECK(logged("a,v\n[-],m/s^2\n,Avg\n0,1\n1,2\n").starts_with("1|2\nnote 3"));
  CHECK_CONTAINS(logged("a,v\nfurlong,firkin\n0,1\n1,2\n"), "WITH (units = 1)");
  CHECK_FALSE(contains(logged("a,v\n0,oops\n1,2\n"), "units = 1"));
  CHECK(logged("a,v\nfurlong,firkin\n0,1\n1,2\n", {{"units", "1"}}) == "1|2");
  CHECK(declared("time,ax\ns,g\n0,0.1\n0.01,0.3") ==
        "DECLARE time DOUBLE, ax DOUBLE STREAM log, 1/100 FILE '' WITH (time = 'time')");
}

TEST_CASE("repeated headings, comments and footers are no records") {
  CHECK(logged("t,v\n0,1\nt,v\n1,2").starts_with("1|2\nnote 3: this row repeats the heading"));
  CHECK_CONTAINS(logged("Boot\nt,v\ns,V\n0,1\nBoot\n\xEF\xBB\xBFt,v\ns,V\n1,2"), "3 repeated rows");
  CHECK(logged("t,v\n0,1\n# paused\n#9,9\n1,2").starts_with("1|2\nnote 3: this comment"));
  for (const char* footer : {"End of data", "End of data,\n\nBye\n", "Total,3"})
    CHECK(logged(format("v,w\n1,2\n{}", footer)).starts_with("1\nnote 3: this footer "));
  CHECK(logged("c,v\n#ff0000,1\n#00ff00,2\n", {}, {text("c", 7), real("v")}) == "#ff0000 1|#00ff00 2");
}

TEST_CASE("a bad row stops the run, is NULL, or is skipped") {
  for (const auto content :
       {"t,u,v\n0,1,5\n[read failed]\n2,3,7"sv, "t,u,v\n0,1,5\n1,2\n2,3,7"sv, "t,u,v\n0,1,5\n\0\0\0\n2,3,7"sv}) {
    CHECK_CONTAINS(logged(content, {{"separator", ","}}), "WITH (separator = ',', bad_rows = 'skip')");
    CHECK(logged(content, {{"bad_rows", "null"}}).starts_with("5|NULL|7\nnote 3"));
    CHECK(logged(content, {{"bad_rows", "skip"}}).starts_with("5|7\nnote 3"));
  }
  CHECK_CONTAINS(logged("t,u,v\n0,1,5\n1,2"), "3:3: this row is too short");
  CHECK(logged("u,v\n1,5\n2,ERR\n3,7", {{"bad_rows", "skip"}}).starts_with("5|7\nnote 3"));
}

TEST_CASE("text is as written, and a missing number has many spellings") {
  CHECK(logged("v\n1.5\n#N/A\nN/A") == "1.5|NULL|NULL");
  CHECK(logged("v\n\" a \"\n\"NA\"\n\"\"\nNA\nN/A\n", {}, {text("v", 4)}) == " a |NA||NULL|N/A");
  CHECK(logged("v\tw\n5\" pipe\t1\n\"6\" pipe\t2\n", {}, {text("v", 9), integer("w")}) == "5\" pipe 1|\"6\" pipe 2");
  CHECK(logged("v\n1\n-999\nERR\n", {{"missing", "-999, ERR"}}) == "1|NULL|NULL");
  CHECK(logged(",0,1\n0,1.5,2.5\n", {}, {real("a"), real("b"), real("c")}).starts_with("0 1.5 2.5\nnote 1"));
}

TEST_CASE("options say what guessing cannot") {
  const value::Schema two{real("x"), real("y")};
  CHECK_CONTAINS(logged("# x y\n1.0 nan\n3.0 4.0\n", {}, two), "WITH (separator = ' ')");
  CHECK(logged("# y x\n1.0 nan\n  3.0 \t 4.0 \n", {{"separator", " "}}, two) == "nan 1|4 3");
  CHECK(declared("# x y\n1.0 nan\n3.0 4.0\n") ==
        "DECLARE x DOUBLE, y DOUBLE STREAM log, 0 FILE '' WITH (separator = ' ')");
  CHECK(logged("7,8\n9\n1,2\n", {{"skip", "2"}}, two) == "1 2");
  CHECK_CONTAINS(logged("7,8\n9\n1,2\n3,x\n", {{"skip", "2"}}, two), "4:2: ");
  CHECK(logged("100,200\n1,2\n", {{"header", "true"}}, two) == "1 2");
  CHECK(logged("v\nw\n", {{"header", "false"}}, {text("v", 1)}) == "v|w");
  CHECK(logged("x;y\n1.234,5;1.000\n", {{"decimal", ","}}, two) == "1234.5 1000");
  CHECK_CONTAINS(logged("x;y\n0,5;1\xC2\xA0"
                        "000\n",
                        {}, two),
                 "WITH (decimal = ',')");
  CHECK_CONTAINS(logged("v\n1\n", {{"seperator", ";"}}), "did you mean 'separator'?");
  CHECK_CONTAINS(logged("v\n1\n", {{"skip", "two"}}), "must be a whole number");
}

TEST_CASE("a column of times places the rows") {
  const host::WrittenOptions timed{{"time", "time"}};
  for (const char* content : {"time,v\n0,1\n1,2\n5,3",
                              "time,v\n2024-02-29T23:59:59Z,1\n2024-03-01 01:00:00+01:00,2\n2024-03-01T00:00:04,3"}) {
    CHECK(logged(content).starts_with("1|2|3\nwarning 4: this row's time is 5 s after the first row's"));
    CHECK_CONTAINS(logged(content), "WITH (time = 'time')");
    CHECK(logged(content, timed) == "1|2|NULL|NULL|NULL|3");
  }
  CHECK(logged("time,v\n1000,1\n1010,2\n1020,3", {}, {real("v")}, {1, 100}) == "1|2|3");
  CHECK(logged("1000,1\n1014,2\n1025,3", {{"time", "1"}, {"time_unit", "ms"}}, {real("v")}, {1, 100}) == "1|2|NULL|3");
  CHECK_CONTAINS(logged("time,v\n0,1\n0.9,2\n1.1,3\n1.2,4\n2,5", timed), "1|4|5\nnote 4");
  CHECK_CONTAINS(logged("time,v\n0,1\n0.9,2\n1.1,3\n1.2,4\n2,5", timed), "2 rows in all were replaced");
  CHECK_CONTAINS(logged("time,v\n0,1\n2,2\n1,3", timed), "4:1: time runs backwards");
  CHECK_CONTAINS(logged("time,v\n0,1\n1700000000,2", timed), "3:1: time leaps");
  CHECK(logged("time,v\n29.02.2024 23:59:59,1\n1 Mar 2024 12:00:01 AM,2", timed) == "1|NULL|2");
  const char* const slashed = "time,v\n02/29/2024 11:59:59 PM,1\n03/01/2024 00:00:01,2";
  CHECK_CONTAINS(logged(slashed, timed), "WITH (time = 'time', dates = 'month_first')");
  CHECK(logged(slashed, {{"time", "time"}, {"dates", "month_first"}}) == "1|NULL|2");
  CHECK_CONTAINS(logged("time,v\n0,1\nsoon,2", timed), "which is no time");
  CHECK(logged("time,v\n0,1\n3000,2", timed).size() == 3 + 5 * 2999);
}

TEST_CASE("rql declare finds the interval") {
  std::string rounded = "t,v\n";
  for (int i = 0; i < 2000; ++i) rounded += i % 500 == 499 ? "" : format("{},1\n", std::round(i / 0.36) / 1000);
  CHECK_CONTAINS(declared(rounded), "1/360 FILE '' WITH (time = 't')");
  CHECK_CONTAINS(declared("millis,v\n5,1\n25,1\n46,1\n65,1\n85,1"),
                 "1/50 FILE '' WITH (time = 'millis', time_unit = 'ms')");
  CHECK_CONTAINS(declared("at,v\n2024-01-01 10:00,1\n2024-01-01 10:15,1\n2024-01-01 11:00,1"),
                 "900 FILE '' WITH (time = 'at')");
  CHECK(declared("t,v\n0,1\n1,1\n2,1\n3,1\n0,1").ends_with(" 0 FILE ''"));
}

TEST_CASE("a file that shrinks while it is read is an error") {
  const Sandbox box;
  box.output("(echo v; seq 500000) > log.csv");
  host::Recording recording(bundled_reader(".csv"), {"s", {integer("v")}, 1, box.path("log.csv")});
  box.output("truncate -s 2000000 log.csv");
  CHECK_THROWS_WITH(recording.read(500'000), "the file became shorter while it was being read");
}

TEST_CASE("a live line is a record as soon as it is whole") {
  std::string pending;
  bool is_over = false;
  const auto receive = [&](std::span<std::byte> room) -> std::optional<std::size_t> {
    if (pending.empty() && !is_over) return std::nullopt;
    std::memcpy(room.data(), pending.data(), pending.size());
    return std::exchange(pending, "").size();
  };
  const value::Schema schema{real("b"), real("a")};
  const auto open = [&] {
    return host::Recording(bundled_reader(".csv"), {"s", schema, 1, "port"}, {.receive = receive});
  };
  const auto send = [&](host::Recording& recording, std::string_view text) {
    pending = text;
    return spelled(recording, schema);
  };

  host::Recording bare = open();
  CHECK(send(bare, "20.77,10").empty());
  CHECK(send(bare, "13.2\r") == "20.77 1013.2");
  CHECK(send(bare, "\n1,2\r\nb,a\r\n3,") == "1 2");
  CHECK(!bare.ended());
  is_over = true;
  CHECK(send(bare, "4") == "3 4");
  CHECK(bare.ended());

  is_over = false;
  host::Recording headed = open();
  CHECK(send(headed, "Sensor 2 is ready\n").empty());
  CHECK(send(headed, "a;b;c\n").empty());
  CHECK(send(headed, "1,5;2;3\n") == "2 1.5");
  pending = "4;5;6\n7;x;9\n";
  CHECK(headed.read(10).count == 1);
  CHECK_THROWS_AS(headed.read(10), Error);
}

} // namespace
} // namespace rql::test
