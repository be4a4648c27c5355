// What xqry prints.
#include "tests/server/support.hpp"

using namespace rql::test;

namespace {

/// Serves three records of every kind of value to one client.
std::string printed_with(const std::string& options) {
  const Station station("DECLARE n_1 INTEGER, v DOUBLE[2], s STRING[8] STREAM a, 1/10 FILE 'a.txt'");
  station.write("a.txt", "7 2.5 1e-7 \"a \\,\nb\"  NULL NULL NULL NULL  -1 1234567 0 e");
  return station.script("serve q.rql -x -f -u; xqry a " + options +
                        " | sed -E 's/ [0-9]{10}$/ S/; s/ [0-9]{19}$/ NS/'; wait");
}

} // namespace

TEST_CASE("each format is exact, and a string cannot break out of it") {
  CHECK(printed_with("") == "7 2.5 1e-07 a \\,\\x0ab \r\nnull null null null \r\n-1 1.23457e+06 0 e \r\n");
  CHECK(printed_with("-n -m 2") == "7 2.5 1e-07 a \\,\\x0ab \r\n");
  CHECK(printed_with("-g -m 2") == "a.n_1 7 S\na.v.0 2.5 S\na.v.1 1e-07 S\na.s a_\\,_b S\n");
  CHECK(printed_with("-f -m 2") == "a n_1=7,v_0=2.5,v_1=1e-07,s=\"a \\\\,\\x0ab\" NS\n");
  CHECK(
      printed_with("-j -m 2") ==
      R"({"version":1,"event":"schema","stream":"a","delta":"1/10","query":"DECLARE n_1 INTEGER, v DOUBLE[2], s STRING[8] STREAM a, 1/10 FILE 'a.txt'","fields":[{"name":"n_1","type":"INTEGER","count":1},{"name":"v","type":"DOUBLE","count":2},{"name":"s","type":"STRING","count":1}]}
{"version":1,"event":"record","stream":"a","values":["7","2.5","1e-07","a \\,\nb"]}
{"version":1,"event":"record","stream":"a","values":[null,null,null,null]}
{"version":1,"event":"end","reason":"limit"}
)");
}

TEST_CASE("each consumer gets numbers that it can read, with all their digits") {
  const Station station("DECLARE n INTEGER[2], v DOUBLE[2] STREAM a, 1/10 FILE 'a.txt'\n"
                        "SELECT * STREAM m FROM AVG(b)\nDECLARE n INTEGER[2] STREAM b, 1/10 FILE 'b.txt'\n"
                        "SELECT m[0] AS r, a[2] AS x, a[3] * a[3] - a[3] * a[3] AS y STREAM q FROM m + a");
  station.write("a.txt", "0 0 1234567.891 1e200");
  station.write("b.txt", "1 2");
  const auto shown = [&](const std::string& options) {
    return station.script("serve q.rql -x -f -u; xqry q " + options + " | sed -E 's/ [0-9]{10,}$//'; wait");
  };
  CHECK(shown("-f") == "q r=1.5,x=1234567.891\n");
  CHECK(shown("-g") == "q.r 1.5\nq.x 1234567.891\n");
  CHECK_CONTAINS(shown("-p 5,5"), "0 1.5\r\ne\r\n0 1234567.891\r\ne\r\n0 NaN\r\ne\r\n");
  CHECK_CONTAINS(shown("-j"), R"(["3/2","1234567.891","nan"])");
}

TEST_CASE("the time until the next record of a slow stream is no silence") {
  const Station station("DECLARE v INTEGER STREAM a, 3600 FILE 'feed.txt'");
  CHECK(station.script(R"sh(
    open_feed; serve q.rql -f
    printf 'timing.query_no_data_timeout_ms = 1\nipc.client_response_max_fails = 20000' >quiet.toml
    xqry -e quiet.toml -s a -m 1 >out & follower=$!
    until test -s out || ! kill -0 $follower; do sleep 0.2; echo 7 >&3; done
    wait $follower; cat out; xqry -k; wait $server)sh") == "7 \r\n");
}

TEST_CASE("gnuplot gets a frame of the last records for each one") {
  const Station station("DECLARE v INTEGER STREAM a, 1/10 FILE 'a.txt'\nSELECT v, 6 / (v - 3) STREAM q FROM a");
  const std::string plot =
      "plot '-' u 1:2 t '[q-0]' w lines lc rgb 'red', '-' u 1:2 t '[q-1]' w lines lc rgb 'blue'\r\n";
  CHECK(station.script("serve q.rql -x -f -u; xqry -s q -p 2:-5:20 -z -m 3; wait") ==
        "set term qt noraise\nset style fill transparent solid 0.5\nset xrange [2:0]\nset yrange [-5:20]\n"
        "set ticslevel 0\nset hidden3d\nset view 60,30\n" +
            plot + "0 1\r\ne\r\n0 -3\r\ne\r\n" + plot + "0 2\r\n1 1\r\ne\r\n0 -6\r\n1 -3\r\ne\r\n" + plot +
            "0 3\r\n1 2\r\ne\r\n0 NaN\r\n1 -6\r\ne\r\n");
}

TEST_CASE("streams are listed and described as tables and as YAML") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'feed.txt'; // a comment\n"
                        "SELECT MAX(v : 2)\n  STREAM no FROM a FILE 'q.bin'\n");
  CHECK(station.script(R"sh(
    open_feed; serve q.rql -f
    seq 25 >&3; await has_count no 24
    xqry -d; xqry -t no; xqry -d -y; xqry -t no -y; xqry -l; xqry -l -j
    xqry -k -d; wait $server)sh") == R"(name | duration | size | count | location | cap
-----+----------+------+-------+----------+----
a    | 1        | -1   | 25    | feed.txt | 4
no   | 1        | 192  | 24    | q.bin    | 1
name | delta | query
-----+-------+------------------------------------------------
no   | 1     | SELECT MAX(v : 2) STREAM no FROM a FILE 'q.bin'

field   | type
--------+---------
no.no_0 | RATIONAL
---
apiVersion: xqry/v1
streams:
  - name: a
    delta: 1
    count: 25
    location: feed.txt
  - name: "no"
    delta: 1
    size: 192
    count: 24
    location: q.bin
---
apiVersion: xqry/v1
stream:
  name: "no"
  delta: 1
query: "SELECT MAX(v : 2)\n  STREAM no FROM a FILE 'q.bin'"
fields:
  no.no_0:
    type: RATIONAL
{"version":1,"event":"pong"}
)");
}

TEST_CASE("each way to fail has its exit code") {
  const Station station(fed_plan);
  CHECK(station.script(R"sh(
    code() { try "$@" | head -1 | cut -d' ' -f1; }
    for options in '' --nope '-d -l' '-s q -g -f' '-s q -z' '-s q -y' '-s q -i 5' '-j -k' '-s q -p 5,9,9' -d '-q nope'; do
      code xqry $options
    done | paste -sd ' '
    try xqry --horizon 3; try xretractor --vars
    open_feed; serve q.rql -f
    try xqry -s nope
    xqry -j -s nope 2>/dev/null || echo $?
    echo 'timing.query_no_data_timeout_ms = 1
          ipc.client_response_max_fails = 20000' >quiet.toml
    try xqry -e quiet.toml -s q
    { xqry -j -i 1 -s q 2>/dev/null || true; } | tail -1
    echo 'ipc.client_response_max_fails = 1' >hasty.toml
    is_stopped() { ! grep -qv '^[^ ]* [^ ]* T' /proc/$server/task/*/stat; }
    kill -STOP $server; await is_stopped; try xqry -e hasty.toml -l; kill -CONT $server
    xqry -k; wait $server)sh") ==
        "1 4 22 22 22 22 22 22 22 10 2\n"
        "4 xqry: --horizon is not supported\n4 error: --vars is not supported, since there are no variables\n"
        "2 xqry: nope: stream unknown to the server\n"
        R"({"version":1,"event":"error","code":"stream_not_found","message":"stream unknown to the server"})"
        "\n1\n61 xqry: q: no data in stream\n"
        R"({"version":1,"event":"error","code":"idle_timeout","message":"no record came within the idle timeout"})"
        "\n110 xqry: server did not answer within the timeout\n");
}

TEST_CASE("a run that races through files can still be followed and added to") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'a.txt'\n"
                        "SELECT v * 10 STREAM unwanted FROM a VOLATILE\n"
                        "SELECT v STREAM kept FROM a - 60000 RETENTION 100 2\n");
  CHECK(station.script(R"sh(
    serve q.rql -f
    xqry -s unwanted -m 6 | sort | paste -sd '' | tr -d '\r'
    xqry -a 'SELECT unwanted[0] / v STREAM ratio FROM unwanted+a VOLATILE'
    xqry -s ratio -m 2 -k; wait $server)sh") == "10 20 30 40 50 60 \n10 \r\n10 \r\n");
}

TEST_CASE("a stream that nothing else wants is computed from when it is followed, with its recurrence") {
  const Station station("DECLARE v INTEGER STREAM a, 1/10 FILE 'feed.txt'\n"
                        "SELECT cumsum(v) STREAM total FROM a VOLATILE\n"
                        "SELECT * STREAM wide FROM total@(1,2000) VOLATILE\n");
  CHECK(station.script(R"sh(
    open_feed; serve q.rql -f -u
    seq 2000 >&3; await has_count wide 1
    follow wide out
    # Requests are seen to in order, so once this one is answered the subscription has been.
    xqry -a 'SELECT * STREAM other FROM a'
    echo 1 >&3; close_feed; wait $server $follower
    grep record out | cut -d, -f4,5)sh") == "\"values\":[\"2001001\",\"2001000\"\n");
}
