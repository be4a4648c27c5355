// Plans that replace a running one, and what becomes of its output and exports.
#include "tests/server/support.hpp"

using namespace rql::test;

TEST_CASE("printing goes on when the plan is replaced") {
  const Station station(fed_plan);
  CHECK(station.script(R"sh(
    open_feed; rql run q.rql --serve lab --print q --format csv >printed 2>said 3>&- & server=$!; await is_up
    echo 1 >&3; await has_count q 1
    sed 's/STREAM q/STREAM other/' q.rql >other.rql; xqry -q other.rql >/dev/null
    echo 2 >&3; await has_count other 1
    xqry -q q.rql >/dev/null
    echo 3 >&3; await has_count q 1; close_feed; wait $server
    grep -c "no stream 'q' to print" said; cat printed)sh") == "1\nindex,q_0\n0,10\nindex,q_0\n0,30\n");
}

TEST_CASE("a reset does not wait for an addition that is behind") {
  // Each record lasts an hour, so the addition may take all the time that it needs, which is many minutes.
  const Station station("DECLARE v INTEGER STREAM a, 3600 FILE 'feed.txt' WITH (format = 'binary')\n"
                        "SELECT v STREAM q FROM a\n");
  CHECK(station.script(R"sh(
    open_feed; rql run q.rql --serve lab --append 2>said 3>&- & server=$!; await is_up
    xqry -a 'SELECT bandpower(v, 0, 0.0001 : 4099) STREAM costly FROM a'
    head -c 8000000 /dev/zero | tr '\0' '\1' >&3; await has_count q 2000000
    xqry -q q.rql >/dev/null
    printf '\7\0\0\0' >&3; await has_count q 1
    rql cat q --last 1 --format csv | tail -1
    [ $(wc -c <costly) -lt $((8 * (2000000 - 4098))) ])sh") == "2000000,7\n");
}

TEST_CASE("a recording that had no input leaves an earlier export") {
  const Station station(fed_plan);
  station.write("out.csv", "the only copy\n");
  station.script(R"sh(
    open_feed; rql run q.rql --serve lab --export q=out.csv 2>said 3>&- & server=$!; await is_up
    xqry -k; wait $server)sh");
  CHECK(station.read("out.csv") == "the only copy\n");
}

TEST_CASE("an export goes on when the plan is replaced") {
  for (const std::string mode : {"", "--append"}) {
    const Station station(fed_plan);
    CHECK(station.script("mode=" + mode + R"sh(
      open_feed; rql run q.rql --serve lab $mode --export q=out.csv 2>said 3>&- & server=$!; await is_up
      seq 2 >&3; await has_count q 2
      xqry -q q.rql >/dev/null
      seq 3 4 >&3; await has_count q 2; close_feed; wait $server
      for file in out.csv out.2.csv; do [ ! -e $file ] || tail -n +2 $file | cut -d, -f4 | paste -sd ' '; done)sh") ==
          (mode.empty() ? "10 20\n30 40\n" : "10 20 30 40\n"));
  }
}

TEST_CASE("a reset is checked while the old plan runs, and is then a clean end and a fresh start") {
  const Station station("ROTATION 'counter'\n" + std::string(fed_plan));
  station.write("notes", "not to be lost");
  CHECK(station.script(R"sh(
    open_feed; serve q.rql -f
    seq 3 >&3; await has_count q 3
    xqry -a 'SELECT v STREAM forgotten FROM a'
    follow q heard
    reset() { { head -2 q.rql; echo "$1"; } >new.rql; try xqry -q new.rql | head -1 | cut -c-$2; }
    reset 'SELECT' 62
    reset "SELECT v STREAM q FROM a; RULE r ON q WHEN q[0] > 0 DO SYSTEM 'touch ran'" 99
    reset "DECLARE v INTEGER STREAM d, 1 FILE 'notes' DISPOSABLE" 72
    reset "DECLARE v INTEGER STREAM d, 1 FILE 'missing'" 78
    reset 'SELECT v, v STREAM q FROM a' 200 | grep -c 'descriptor schema mismatch'
    reset 'SELECT v STREAM notes FROM a' 200 | grep -c '^71 '
    echo 4 >&3; await has_count q 4
    reset 'SELECT v + 100 STREAM q FROM a' 99
    wait $follower; tail -2 heard
    await has_count q 0; seq 2 >&3; await has_count q 2
    try xqry -t forgotten
    : >empty.rql; xqry -q empty.rql; is_idle() { [ "$(xqry -d)" = 'no active plan' ]; }; await is_idle
    xqry -k; wait $server
    values q.old0; values forgotten.old0; values q.old1; cat notes)sh") ==
        "71 xqry: plan reload refused at reset-commit: Fail parse:line \n"
        "71 xqry: plan reload refused at reset-commit: rule 'r' on stream 'q' uses DO SYSTEM\n"
        "71 xqry: plan reload refused at reset-commit: stream 'd' is DISPOSABLE, \n"
        "71 xqry: plan reload refused at reset-commit: cannot open the source 'missing'\n1\n1\n"
        "0 Plan accepted by the server and scheduled for loading: new.rql\n"
        R"({"version":1,"event":"record","stream":"q","values":["40"]})"
        "\n"
        R"({"version":1,"event":"end","reason":"server_stopped_or_reloaded"})"
        "\n2 xqry: forgotten: stream unknown to the server\n"
        "Plan accepted by the server and scheduled for loading: empty.rql\n"
        "0,10 1,20 2,30 3,40\n3,4\n0,101 1,102\nnot to be lost");
}
