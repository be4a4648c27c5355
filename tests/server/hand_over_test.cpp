// Live sources that go on from one plan to the next.
#include <tuple>

#include <fmt/core.h>

#include "tests/server/support.hpp"

using namespace rql::test;

namespace {

/// Starts q.rql, with descriptor 3 feeding feed.txt and 4 feeding b.txt.
const std::string serve_two_feeds = R"sh(
    open_feed; mkfifo b.txt; exec 4<>b.txt
    rql run q.rql --serve lab --append 2>said 3>&- 4>&- & server=$!; await is_up)sh";

/// A source that counts from 0 to `last`. The plan is replaced when it has come to `last_before`.
struct Counter {
  std::string interval;
  int last_before;
  int last;
  std::string with = "";
};

/// The rows that are stored for `select`, which reads two such sources. The old plan can complete so many.
std::string across_reset(const Counter& a, const Counter& b, const std::string& select, int completed,
                         const std::string& columns) {
  const Station station(fmt::format("DECLARE v INTEGER STREAM a, {} FILE 'feed.txt' {}\n"
                                    "DECLARE w INTEGER STREAM b, {} FILE 'b.txt' {}\n{}\n",
                                    a.interval, a.with, b.interval, b.with, select));
  return station.script(serve_two_feeds + fmt::format(R"sh(
    seq 0 {0} >&3; seq 0 {2} >&4; await has_count q {4}
    xqry -q q.rql >/dev/null
    seq $(({0} + 1)) {1} >&3; seq $(({2} + 1)) {3} >&4; xqry -k; wait $server
    rql cat q --format csv --time | tail -n +2 | cut -d, -f{5} | sed 's/2024-03-01T10:00://' | paste -sd ' ')sh",
                                                      a.last_before, a.last, b.last_before, b.last, completed,
                                                      columns));
}

std::string start_at(int second) { return fmt::format("WITH (start = '2024-03-01T10:00:{:02}')", second); }

} // namespace

TEST_CASE("a reset leaves a live source where it was") {
  for (const auto& [source, before, after] :
       {std::tuple("format = 'csv'", R"(w,v\n1,2\n3,10)", R"(04\n)"),
        {"format = 'csv', skip = 2", R"(9,9\n9,9\nw,v\n1,2\n3,10)", R"(04\n)"},
        {"format = 'csv', header = true", R"(p,q\n2,1\n10)", R"(04,3\n)"},
        {"format = 'csv', header = true, units = 1", R"(w,v\nx,y\n1,2\n3,10)", R"(04\n)"},
        {"format = 'text'", "2 1 10", R"(04 3\n)"},
        {"format = 'binary'", R"(\2\0\0\0\1\0\0\0\354)", R"(\3\0\0\3\0\0\0)"}}) {
    const Station station(std::string("DECLARE v INTEGER, w INTEGER STREAM a, 1 FILE 'feed.txt' WITH (") + source +
                          ")\nSELECT v, w STREAM q FROM a\n");
    CHECK(station.script(std::string("before='") + before + "' after='" + after + R"sh('
      mkfifo feed.txt; rql run q.rql --serve lab --append 2>said & server=$!
      exec 3>feed.txt; await is_up; printf "$before" >&3; await has_count q 1
      xqry -q q.rql >/dev/null
      printf "$after" >&3; close_feed; wait $server; values q)sh") == "0,2,1 1,1004,3\n");
  }
}

TEST_CASE("a reset carries over the records that a join has not paired yet") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'feed.txt'\nDECLARE w INTEGER STREAM b, 1 FILE 'b.txt'\n"
                        "SELECT v, w STREAM q FROM a + b\n");
  CHECK(station.script(serve_two_feeds + R"sh(
    seq 3 >&3; echo 10 >&4; await has_count q 1
    xqry -q q.rql >/dev/null
    echo 20 30 >&4; await has_count q 2; xqry -k; wait $server; values q)sh") == "0,1,10 1,2,20 2,3,30\n");
}

TEST_CASE("a reset keeps the records that are not due yet, and their dates, however they are declared next") {
  for (const std::string type : {"INTEGER", "DOUBLE"}) {
    const Station station("DECLARE v INTEGER STREAM a, 3600 FILE 'feed.txt' WITH (format = 'csv', time = 't')\n"
                          "SELECT real(v) STREAM q FROM a\n");
    CHECK(station.script("type=" + type + R"sh(
      open_feed; printf 't,v\n2024-03-01T10:00,1\n2024-03-01T11:00,2\n2024-03-01T12:00,3\n' >&3
      rql run q.rql --serve lab --realtime --export q=out.csv 2>said 3>&- & server=$!; await is_up
      sed "s/INTEGER/$type/" q.rql >next.rql; xqry -q next.rql >/dev/null
      xqry -k; wait $server; cat out*.csv | grep -v clock | cut -d, -f3,4 | paste -sd ' ')sh") ==
          "2024-03-01T10:00:00,1 2024-03-01T11:00:00,2 2024-03-01T12:00:00,3\n");
  }
}

TEST_CASE("a reset neither drops nor repeats what a fast source sent while a slow one was awaited") {
  CHECK(across_reset({"1", 0, 1}, {"1/4", 6, 7}, "SELECT v, w STREAM q FROM a + b", 4, "4,5") ==
        "0,0 0,1 0,2 0,3 1,4 1,5 1,6 1,7\n");
  CHECK(across_reset({"1", 0, 1}, {"1/4", 6, 7}, "SELECT * STREAM q FROM a # b", 8, "4") == "0 1 2 3 0 4 5 6 7\n");
  CHECK(across_reset({"1", 1, 1}, {"1/4", 5, 7}, "SELECT * STREAM q FROM b # a", 4, "4") == "0 0 1 2 3 1 4 5\n");
}

TEST_CASE("a stated start holds for a source's first record, and not for the first after a reset") {
  const std::string sum = "SELECT v, w STREAM q FROM a + b";
  CHECK(across_reset({"1", 3, 5, start_at(0)}, {"1", 3, 3, start_at(2)}, sum, 2, "3-5") ==
        "02,2,0 03,3,1 04,4,2 05,5,3\n");
  CHECK(across_reset({"1", 3, 5}, {"1", 3, 3, "WITH (start = 2)"}, sum, 2, "4,5") == "2,0 3,1 4,2 5,3\n");
  // The reset comes in the middle of a record of the slow source.
  CHECK(across_reset({"2", 1, 2, start_at(0)}, {"1", 2, 5, start_at(0)}, sum, 2, "3-5") ==
        "00,0,0 01,0,1 02,1,2 03,1,3 04,2,4 05,2,5\n");
  // It comes before the two have met.
  CHECK(across_reset({"1", 1, 5, start_at(0)}, {"1", 0, 1, start_at(4)}, sum, 0, "3-5") == "04,4,0 05,5,1\n");
}

TEST_CASE("resets in the middle of a slow source's records do not add up to a lag") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'feed.txt'\nDECLARE w INTEGER STREAM b, 1/4 FILE 'b.txt'\n"
                        "SELECT v - w / 4 STREAM q FROM a + b\n");
  CHECK(station.script(serve_two_feeds + R"sh(
    seq 0 20 >&3
    for first in 0 7 14 21 28 35; do seq $first $((first + 6)) >&4; await has_count q 4; xqry -q q.rql >/dev/null; done
    xqry -k; wait $server
    rql cat q --format csv | tail -n +2 | cut -d, -f2 | sort -nu | paste -sd ' ')sh") == "-1 0\n");
}

TEST_CASE("a paced plan that is replaced completes the results of the records that were due, and leaves the others") {
  const Station station("DECLARE v INTEGER STREAM a, 1/100 FILE 'feed.txt'\nSELECT v STREAM q FROM a\n"
                        "SELECT sum(v) STREAM total FROM a EVERY ALL\n"
                        "SELECT first(v : 0 TO 50) STREAM ahead FROM a\n");
  CHECK(station.script(R"sh(
    open_feed; seq 5000 >&3
    rql run q.rql --serve lab --realtime --append 2>said 3>&- & server=$!; await is_up; await has_count q '[1-9][0-9]*'
    xqry -q q.rql >/dev/null; xqry -k; wait $server
    for each in q total ahead; do rql cat $each --format csv | awk -F, '{ sum += $2 } END { print NR - 1, sum }'; done
  )sh") == "5000 12502500\n2 12502500\n5000 12502500\n");
}

TEST_CASE("a paced source with a stated start keeps its clock through a reset, also under START") {
  for (const std::string directive : {"", "START '2024-03-01T10:00'\n"}) {
    const Station station(directive + "DECLARE v INTEGER STREAM a, 1/100 FILE 'feed.txt' " + start_at(0) +
                          "\nSELECT v STREAM q FROM a\n");
    CHECK(station.script(R"sh(
      open_feed; seq 0 5000 >&3
      rql run q.rql --serve lab --realtime --append 2>said 3>&- & server=$!; await is_up
      await has_count q '[1-9][0-9]*'
      xqry -q q.rql >/dev/null; xqry -k; wait $server
      rql cat q --format csv --time --last 1 | tail -n 1 | cut -d, -f3,4)sh") == "2024-03-01T10:00:50.000,5000\n");
  }
}
