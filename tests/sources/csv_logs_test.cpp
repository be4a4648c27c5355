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
  CHECK_CONTAINS(logged("v\n1\nread failed\nread failed\n"), "2 rows of a footer");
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

TEST_CASE("a preamble of any length, and any footer, leave the same table") {
  std::string settings;
  for (int i = 0; i < 40; ++i) settings += format("key {},{}\n", i, i);
  for (const std::string& above : {settings, settings + "\n", std::string("Model,X200\nOperator,Bob\n")})
    CHECK(declared(above + "time,v\n0,1\n1,2\n2,3\n\nMin,1\nSumme,6\n") ==
          "DECLARE time INTEGER, v INTEGER STREAM log, 1 FILE '' WITH (time = 'time')");
  CHECK(declared("Rate,360\n\nname,x\na,1\nb,2\n").starts_with("DECLARE name STRING[1], x INTEGER"));
  CHECK(declared("Pump log\nflow\n1,5\n2,5\n").starts_with("DECLARE flow DOUBLE"));
  CHECK(logged("time,v\n,-\n2024-03-01 09:00:00,1\n").starts_with("1\nnote 2: this row of units"));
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
       {"t,u,v\n0,1,5\n[read failed]\n2,3,7"sv, "n,u,v\n0,1,5\n1,2\n2,3,7"sv, "t,u,v\n0,1,5\n\0\0\0\n2,3,7"sv}) {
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

TEST_CASE("true and false are numbers, unless they are among other words") {
  CHECK(logged("v\nTrue\nFALSE\nNA\ntrue\n") == "1|0|NULL|1");
  CHECK(logged("False\nTrue\n", {}, {integer("v")}) == "0|1");
  CHECK(logged("v\nTrue\n", {}, {text("v", 5)}) == "True");
  CHECK(declared("n,lit,vote\n1,True,true\n2,,false\n3,False,maybe\n") ==
        "DECLARE n INTEGER, lit DOUBLE, vote STRING[5] STREAM log, 0 FILE ''");
}

TEST_CASE("options say what guessing cannot") {
  const value::Schema two{real("x"), real("y")};
  CHECK(logged("# x y\n1.0 nan\n3.0 4.0\n", {}, two) == "1 NULL|3 4");
  CHECK(logged("# y x\n1.0 nan\n  3.0 \t 4.0 \n", {{"separator", " "}}, two) == "NULL 1|4 3");
  CHECK(declared("# x y\n1.0 nan\n3.0 4.0\n") == "DECLARE x DOUBLE, y DOUBLE STREAM log, 0 FILE ''");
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
                              "time,v\n2024-02-29T23:59:59Z,1\n2024-03-01 01:00:00+01:00,2\n2024-03-01T00:00:04Z,3"}) {
    CHECK(logged(content).starts_with("4:1: this row's time is 5 s after the first row's"));
    CHECK(logged(content, {{"time", "false"}}) == "1|2|3");
    CHECK_CONTAINS(logged(content), "WITH (time = 'time')");
    CHECK(logged(content, timed) == "1|2|NULL|NULL|NULL|3");
  }
  CHECK(logged("time,v\n1000,1\n1010,2\n1020,3", {}, {real("v")}, {1, 100}) == "1|2|3");
  CHECK(logged("1000,1\n1014,2\n1025,3", {{"time", "1"}, {"time_unit", "ms"}}, {real("v")}, {1, 100}) == "1|2|NULL|3");
  CHECK_CONTAINS(logged("time,v\n0,1\n2,2\n1,3", timed), "4:1: time runs backwards");
  CHECK_CONTAINS(logged("time,v\n0,1\n1700000000,2", timed), "3:1: time leaps");
  CHECK(logged("time,v\n29.02.2024 23:59:59,1\n1 Mar 2024 12:00:01 AM,2", timed) == "1|NULL|2");
  CHECK_CONTAINS(logged("time,v\n0,1\n1x,2", timed), "which is no time");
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
  CHECK_THROWS_WITH(declared("t,v\n0,1\n1,1\n2,1\n3,1\n0,1"), "time runs backwards here, by 3 s");
  CHECK_CONTAINS(declared("# Sampling rate (kHz): 2.5\nv\n1\n2\n"), "1/2500 FILE");
  CHECK_CONTAINS(declared("onset,v\n2,1\n4.05,1\n6.1,1\n8,1\n10,1\n"), "1/20 FILE '' WITH (time = 'onset')");
  CHECK(declared("v\n1.5\noffline\n2.5\n") == "DECLARE v DOUBLE STREAM log, 0 FILE '' WITH (missing = 'offline')");
  CHECK_THROWS_AS(declared("nm,400,500\n1,2,3\n4,5,6\n7,8,9\n"), Error);
}

TEST_CASE("times are read however they are written") {
  const host::WrittenOptions timed{{"time", "time"}};
  for (const auto& times : std::initializer_list<std::pair<std::string, std::string>>{
           {"02/29/2024 11:59:59 PM", "03/01/2024 00:00:01"},
           {"12/31/25 11:59:59 PM", "01/01/26 12:00:01 AM"},
           {"20240301095959", "20240301100001"},
           {"20240301T095959Z", "20240301T100001Z"},
           {"2016-12-31T23:59:58.5Z", "2016-12-31T23:59:60.5Z"},
           {"2024-03-01 09:59:59 UTC", "2024-03-01 11:00:01 +0100"},
           {"00:59.5", "01:01.5"},
           {"23:59:59", "00:00:01"},
           {"0 days 23:59:59", "1 days 00:00:01.000000"},
           {"1767225600000000001", "1767225602000000001"}}) {
    CAPTURE(times.first);
    CHECK(logged(format("time,v\n{},1\n{},2", times.first, times.second), timed) == "1|NULL|2");
  }
  CHECK(logged("time,v\n1767225600000000001,1\n1767225600000000003,2", timed, {real("v")}, {1, 1'000'000'000}) ==
        "1|NULL|2");
  CHECK(logged("time,v\n09:00:01,1\n09:01:999999999999,2\n09:00:x,3\n09:00-x,4\n09:00:03,5",
               {{"time", "time"}, {"bad_rows", "skip"}})
            .starts_with("1|NULL|5\n"));
  CHECK(logged("time,v\nFri Mar 1 09:59:59 2024,1\nFri Mar 1 10:00:01 2024,2",
               {{"time", "time"}, {"time_format", "%a %b %d %H:%M:%S %Y"}}) == "1|NULL|2");
  CHECK(logged("time,v\n0 days 12:00:00,1\n2 days 12:00:00,2", timed, {real("v")}, 86400) == "1|NULL|2");
  CHECK(logged("day,time,v\n2024-03-01,12:00,1\n2024-03-03,12:00,2", timed, {real("v")}, 86400) == "1|NULL|2");
}

TEST_CASE("a time may be spread over several columns") {
  for (const auto& [content, interval] : std::initializer_list<std::pair<const char*, int>>{
           {"year,month,day,v\n2024,2,28,1\n2024,3,1,2", 86400},
           {"Day,Month,Year,v\n31,Dec,2023,1\n2,Jan,2024,2", 86400},
           {"Year,DOY,Hour,v\n2023,365,23,1\n2024,1,1,2", 3600},
           {"#YY,MM,DD,hh,mm,v\n24,02,29,23,50,1\n24,03,01,00,10,2", 600},
           {"year,month,day,hour,min,sec,v\n2024,3,1,9,59,59.5,1\n2024,3,1,10,0,1.5,2", 1},
           {"year,month,day,time,v\n2024,3,1,23:30,1\n2024,3,2,00:30,2", 1800},
           {"date,hour,min,max,v\n2024-03-01,24,5,9,1\n2024-03-02,2,7,9,2", 3600},
           {"hour,minute,v\n23,59,1\n0,1,2", 60}}) {
    CAPTURE(content);
    CHECK_CONTAINS(logged(content, {}, {real("v")}, interval), "to place each row by its time");
    CHECK(logged(content, {{"time", "1"}}, {real("v")}, interval) == "1|NULL|2");
  }
  CHECK_CONTAINS(declared("year,month,day,v\n2024,2,28,1\n2024,2,29,1\n2024,3,2,2"),
                 "86400 FILE '' WITH (time = 'year')");
  CHECK_CONTAINS(logged("month,day,hour,v\n3,1,9,1\n3,5,10,2"), "WITH (time = false)");
}

TEST_CASE("the times of one column are all of one kind") {
  const char* const mixed = "time,v\n2024-03-01T09:00:00+01:00,1\n2024-03-01T09:00:02,2";
  CHECK_CONTAINS(logged(mixed, {{"time", "time"}}), "has no zone, unlike the first time");
  CHECK(logged(mixed, {{"time", "time"}, {"zone", "Europe/Rome"}}) == "1|NULL|2");
  CHECK_CONTAINS(logged("time,v\n2024-03-01T09:00:00,1\n2024-03-01T09:00:01Z,2"), "has a zone, unlike");
  CHECK_CONTAINS(logged("time,v\n2024-03-01T09:00:00,1\n2024-03-01T09:00:01,1\n09:00:02,2"), "has no date, unlike");
}

TEST_CASE("columns never change places in silence") {
  CHECK_CONTAINS(logged("v,w\n1,2\nw,v\n4,3\n", {{"bad_rows", "skip"}}), "3:1: this row is a new header");
}

TEST_CASE("where two readings of the times remain, each is offered") {
  const host::WrittenOptions timed{{"time", "time"}};
  const char* const slashed = "time,v\n01/03/2024,1\n03/03/2024,2";
  CHECK_CONTAINS(logged(slashed, timed), "WITH (time = 'time', dates = 'month_first')");
  CHECK(logged(slashed, {{"time", "time"}, {"dates", "day_first"}}, {real("v")}, 86400) == "1|NULL|2");

  const char* const clock = "time,v\n00:00,1\n00:10,2\n00:30,3";
  CHECK_THROWS_AS(declared(clock), Error);
  for (const int interval : {10, 600}) CHECK(logged(clock, timed, {real("v")}, interval) == "1|2|NULL|3");

  for (const char* const change :
       {"time,v\n2025-10-26 02:00,1\n2025-10-26 02:30,2\n2025-10-26 02:00,3\n2025-10-26 02:30,4\n2025-10-26 03:00,5",
        "time,v\n2025-03-30 01:00,1\n2025-03-30 01:30,2\n2025-03-30 03:00,3\n2025-03-30 03:30,4\n2025-03-30 04:00,5"}) {
    CHECK_CONTAINS(logged(change, timed, {real("v")}, 1800), "daylight saving");
    CHECK(logged(change, {{"time", "time"}, {"zone", "Europe/Berlin"}}, {real("v")}, 1800) == "1|2|3|4|5");
  }

  const char* const newest_first = "time,v\n3,4\n1,2\n0,1";
  CHECK_CONTAINS(logged(newest_first), "the newest row is first");
  CHECK(logged(newest_first, timed) == "1|2|NULL|4");

  const char* const mixed = "time,room,v\n0,a,1\n0,b,7\n1,a,2\n1,b,8\n";
  CHECK_CONTAINS(logged(mixed), "WITH (time = 'time', series = 'room=b')");
  CHECK(logged(mixed, {{"series", "room=b"}}) == "7|8");
}

TEST_CASE("no row is lost to another, or to one wild time") {
  const char* const crowded = "time,v\n0,1\n0.9,2\n1.1,3\n1.2,7\n2,5";
  CHECK_CONTAINS(logged(crowded, {{"time", "time"}}), "duplicates = 'mean'");
  for (const auto& [kept, records] : {std::pair("first", "1|2|5"), {"last", "1|7|5"}, {"mean", "1|4|5"}})
    CHECK(logged(crowded, {{"time", "time"}, {"duplicates", kept}}) == records);
  CHECK(logged("time,v\n0,1\n1,2\n1.1,\n2,3\n2,3", {{"time", "time"}}) == "1|2|3");
  CHECK(logged("time,v\n0.3,1\n0.7,2\n2.3,3\n2.7,4\n4,5\n5.7,7", {{"time", "time"}}) == "1|2|3|4|5|NULL|7");
  for (const char* content : {"t,v\n0,1\n500,9\n1,2\n2,3", "t,v\n500,9\n0,1\n1,2\n2,3", "t,v\n5,1\n6,2\n0,9\n7,3"})
    CHECK(logged(content, {{"time", "t"}, {"bad_rows", "skip"}}).starts_with("1|2|3\nnote"));
}

TEST_CASE("a column of times gives the start, and an export reads back") {
  const Sandbox box;
  box.write("a.csv", "time,v\n2024-03-01T09:00+01:00,1\n2024-03-01T10:00+01:00,2\n2024-03-01T11:00+01:00,3\n");
  box.write("b.csv", "time,w\n1709283600,2\n1709287200,3\n1709290800,4\n");
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 3600 FILE 'a.csv'\nDECLARE w INTEGER STREAM b, 3600 FILE 'b.csv'\n"
                     "SELECT v - w AS d STREAM r FROM a + b VOLATILE");
  box.output("rql run q.rql --export r=r.csv");
  CHECK(box.output("cut -d, -f1 r.csv") == "index\n1\n2\n");
  CHECK(contents(box.path("r.csv"), {integer("d")}, 3600) == "0|0");

  box.write("x.csv", "x\n0\n1\n2\n3\n4\n5\n");
  box.write("e.csv", "onset,code\n2.4,7\n4.8,9\n");
  box.write("q.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'x.csv'\n"
                     "DECLARE code INTEGER STREAM e, 1 FILE 'e.csv' WITH (time = 'onset')\n"
                     "SELECT x * code AS p STREAM r FROM a + e VOLATILE");
  box.output("rql run q.rql --export r=r.csv");
  CHECK(contents(box.path("r.csv"), {integer("p")}) == "14|NULL|NULL|45");
}

TEST_CASE("times that are labelled as such are not passed over") {
  for (const char* label : {"TimeUS", "us_since_start", "time (uS)", "ElapsedMicroSeconds"})
    CHECK(logged(format("{},v\n0,1\n1000,2\n3000,3", label), {{"time", "1"}}, {real("v")}, {1, 1000}) == "1|2|NULL|3");
  CHECK_CONTAINS(logged("TimeUS,v\n0,1\n1000000,2\n3000000,3"), "WITH (time = 'TimeUS', time_unit = 'us')");
  const char* const named_zone = "time,v\n2024-03-01 09:00:00 CET,1\n2024-03-01 09:00:02 CET,2";
  CHECK_CONTAINS(logged(named_zone), "which is no time in a usual format");
  CHECK(logged(named_zone, {{"time", "time"}, {"time_format", "%F %T %Z"}}) == "1|NULL|2");
}

TEST_CASE("a long file whose newest row is first is turned round whole") {
  const Sandbox box;
  box.output("(echo t,v; seq 30000 -1 1 | sed 's/.*/&,&/') > down.csv; (echo v; seq 30000) > up.csv");
  CHECK(contents_with({{"time", "t"}}, box.path("down.csv"), {integer("v")}) ==
        contents(box.path("up.csv"), {integer("v")}));
}

TEST_CASE("a live source whose times leave their positions keeps its gaps and all its rows") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1 FILE '-' WITH (format = 'csv')");
  const auto piped = [&](std::string_view rows) {
    return box.run(format("(echo 'time (s),v'; {}) | rql run q.rql --print a --format csv", rows));
  };
  CHECK(piped("echo 0,1; echo 1,2; echo 4,3; echo 5,4").out == "index,v\n0,1\n1,2\n2,\n3,\n4,3\n5,4\n");
  const Outcome too_fast = piped("echo 0,1; echo 0.1,2");
  CHECK(too_fast.code == 1);
  CHECK_CONTAINS(too_fast.err, "time = false");
  CHECK(piped("seq -f %g,0 0 199; echo 199,1; echo 3,2; echo 4,3; echo 6,4")
            .out.ends_with("\n199,0\n200,1\n201,2\n202,3\n203,\n204,4\n"));
}

TEST_CASE("live times of no known unit keep their gaps, or stop the run") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1/100 FILE '-' WITH (format = 'csv')");
  const auto indices = [&](std::string_view times, std::string_view flags = "") {
    const Outcome outcome =
        box.run(format("(echo time,v; printf '%s,1\\n' {}) | rql run q.rql --print a --format csv {} >out.csv && "
                       "sed -n 's/,1$//p' out.csv | xargs",
                       times, flags));
    return outcome.code == 0 ? outcome.out : outcome.err;
  };
  for (const char* times : {"0 0.01 0.05", "700 711 750", "0 10000 50000"}) CHECK(indices(times) == "0 1 5\n");
  CHECK(indices("7 8 9 10 14 15") == "0 1 2 3 7 8\n");
  CHECK(indices("$(seq -f %.0f 0 327.4 1000000)").ends_with(" 3053 3054\n"));
  CHECK(indices("0 1 2 3 99999 5 6", "--on-bad-value null") == "0 1 2 3 4 5 6\n");
  for (const char* times : {"0 5 6", "0 1 11", "21 21", "9 8", "0 0.5"}) {
    CHECK_CONTAINS(indices(times), "WITH (format = 'csv', time = false)");
    CHECK(indices(times, "--on-bad-value null").starts_with("0 1"));
  }
}

TEST_CASE("a log that is piped in keeps its own dates, and may change its header") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1 FILE '-' WITH (format = 'csv')\nSELECT v AS v STREAM r FROM a");
  box.write("a.csv", "time,v\n2021-05-01 09:00:00,1\n2021-05-01 09:00:01,2\nv,time\n3,2021-05-02 10:00:00\n");
  box.output("cat a.csv | rql run q.rql --export r=run.csv && rql cat r -o stored.csv");
  for (const char* name : {"run.csv", "stored.csv"})
    CHECK(box.read(name) == "index,time,clock,v\n0,0,2021-05-01T09:00:00,1\n1,1,2021-05-01T09:00:01,2\n"
                            "2,2,2021-05-02T10:00:00,3\n");
  box.output("sed 's|a, 1|a, 1/10|' q.rql >fast.rql; head -2 a.csv | "
             "rql run fast.rql --overwrite --realtime --duration 0.1 --export r=paced.csv");
  CHECK(box.read("paced.csv") == "index,time,clock,v\n0,0,2021-05-01T09:00:00.000,1\n");
  CHECK_CONTAINS(box.run("printf 'time,v\\n2021y121d 09h00,1\\n' | rql run q.rql --overwrite").err, "time_format = ");
  CHECK_CONTAINS(box.run("printf 'time,v\\n01/05/2021 09:00:00,1\\n' | rql run q.rql --overwrite").err,
                 "dates = 'day_first'");
  CHECK(box.run("(echo time,v; date '+%d/%m/%y %T,1') | rql run q.rql --overwrite").code == 0);
}

TEST_CASE("a live source with times is not paired by position with a file that has them") {
  const Sandbox box;
  box.write("b.csv", "t,w\n1,10\n2,20\n");
  const auto joined = [&](std::string_view start) {
    box.write("q.rql",
              format("DECLARE v INTEGER STREAM a, 1 FILE '-' WITH (format = 'csv', time = 't'{})\n"
                     "DECLARE w INTEGER STREAM b, 1 FILE 'b.csv'\nSELECT v + w AS s STREAM r FROM a + b VOLATILE",
                     start));
    return box.run("printf 't,v\\n0,0\\n1,1\\n2,2\\n' | rql run q.rql --print r --format csv");
  };
  CHECK_CONTAINS(joined("").err, "its times come too late to line it up with 'b'");
  CHECK(joined(", start = 0").out == "index,s\n1,11\n2,22\n");
}

TEST_CASE("a live source that shows its start only as it goes is paired by position only where that is right") {
  const Sandbox box;
  const auto joined = [&](std::string_view a, std::string_view b, std::string_view file, std::string_view with = "") {
    box.write("a.csv", format("time,v\n{},1\n", a));
    box.write("b.csv", format("time,w\n{},10\n", b));
    box.write("q.rql", format("DECLARE v INTEGER STREAM a, 1 FILE '-' WITH (format = 'csv'{})\n"
                              "DECLARE w INTEGER STREAM b, 1 FILE '{}' WITH (format = 'csv'{})\n"
                              "SELECT v + w AS s STREAM r FROM a + b VOLATILE",
                              with, file, with));
    const Outcome outcome = box.run("cat b.csv | (cat a.csv | rql run q.rql --print r --format csv) 3<&0");
    return outcome.code == 0 ? outcome.out : outcome.err;
  };
  const std::string paired = "index,s\n0,11\n", nine = "2024-03-01 09:00:00", ten = "2024-03-01 10:00:00";
  CHECK_CONTAINS(joined(nine, ten, "/dev/fd/3"), "comes too late to line it up");
  CHECK_CONTAINS(joined("0", "5", "/dev/fd/3"), "'b' is live, so its start at 5 s comes too late");
  CHECK(joined(nine, nine, "/dev/fd/3") == paired);
  CHECK(joined("5", "5", "/dev/fd/3") == paired);
  CHECK(joined(nine, "0", "/dev/fd/3") == paired);
  CHECK(joined(nine, ten, "/dev/fd/3", ", time = false") == paired);
  CHECK(joined(nine, ten, "/dev/fd/3", ", start = 0") == paired);
  CHECK_CONTAINS(joined(nine, ten + ",10\n2024-03-01 10:00:01", "b.csv"), "which starts at 2024-03-01T10:00:00");
}

TEST_CASE("a live source whose clock starts again is no longer paired with one that has times") {
  const Sandbox box;
  box.write("b.csv", "t,w\n0,10\n1,20\n2,30\n3,40\n");
  const auto joined = [&](std::string_view with, std::string_view later_rows) {
    box.write("q.rql",
              format("DECLARE v INTEGER STREAM a, 1 FILE '-' WITH (format = 'csv', {})\n"
                     "DECLARE w INTEGER STREAM b, 1 FILE 'b.csv'\nSELECT v + w AS s STREAM r FROM a + b VOLATILE",
                     with));
    return box.run(format("printf 't,v\\n0,1\\n1,2\\n{}' | rql run q.rql --print r --format csv", later_rows));
  };
  for (const char* later_rows : {"0,3\\n1,4\\n", "v,t\\n3,9\\n4,10\\n"}) {
    const Outcome outcome = joined("time = 't', start = 0", later_rows);
    CHECK_CONTAINS(outcome.err, "the clock of 'a' has been set or has started again");
    CHECK(outcome.out == "index,s\n0,11\n1,22\n");
    CHECK(joined("time = false", later_rows).out.ends_with("3,44\n"));
  }
  CHECK(joined("time = 't', start = 0", "v,t\\n3,2\\n4,3\\n").out.ends_with("3,44\n"));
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
  CHECK(send(bare, "\n1,2\r\n3,") == "1 2");
  CHECK(!bare.ended());
  is_over = true;
  CHECK(send(bare, "4") == "3 4");
  CHECK(bare.ended());

  is_over = false;
  // A reader ends at a header that follows other lines, and the next begins with it.
  host::Recording greeted = open();
  CHECK(send(greeted, "Sensor 2 is ready\n").empty());
  CHECK(send(greeted, "a;b;c\n").empty());
  CHECK(greeted.ended());
  host::Recording headed = open();
  CHECK(send(headed, greeted.unused()).empty());
  CHECK(send(headed, "1,5;2;3\n") == "2 1.5");
  pending = "4;5;6\n7;x;9\n";
  CHECK(headed.read(10).count == 1);
  CHECK_THROWS_AS(headed.read(10), Error);

  std::string bad_lines;
  std::optional<host::Recording> timed;
  const auto open_timed = [&] {
    timed.emplace(
        bundled_reader(".csv"), host::Declaration{"s", schema, 1, "port", "", {{"time", "t"}}},
        host::Surroundings{.on_bad_value = [&](const Diagnostic& each) { bad_lines += format("{} ", each.place.line); },
                           .receive = receive});
  };
  open_timed();
  CHECK(send(*timed, "\0\xFFrst:0x1 (RESET),boot:0x13\nload:0x3f,len:1184\nt,a,b\n5,1,2\n"sv).empty());
  const std::string rest(timed->unused());
  open_timed();
  CHECK(send(*timed, rest) == "2 1");
  CHECK(send(*timed, "6,3,4\n90000,0,0\n8,5,6\n") == "4 3|NULL NULL|6 5");
  CHECK(send(*timed, "booting\nt,a,b\n0,7,8\n1,9,10\n") == "8 7|10 9");
  CHECK(bad_lines == "4 6 ");
}

} // namespace
} // namespace rql::test
