// Names, locks, the bus and the idle server.
#include "tests/server/support.hpp"

using namespace rql::test;

TEST_CASE("a server is driven as RetractorDB's own tests drive it") {
  const Station station;
  CHECK(station.script(R"sh(
    serve q.rql -x
    sed "s|$PWD|.|; s/[0-9]\+$/N/" "$TMPDIR/xretractor_service.lock"
    stat -c %a "$TMPDIR"/rql-*/
    try xretractor -s
    xqry -s q -k -m 3
    wait $server
    try xretractor -s
    try xqry -l
    find "$TMPDIR" -name '*.lock' -o -type s)sh") == "PID: N\nPPID: N\nMODE: process\nQUERYFILE: ./q.rql\n700\n"
                                                     "37 Checking service status.\nxretractor_service: Running\n"
                                                     "10 \r\n20 \r\n30 \r\n"
                                                     "0 Checking service status.\nxretractor_service: Stopped\n"
                                                     "10 xqry: IPC: no xretractor instance is running\n");
}

TEST_CASE("a client may start first, under a namespace, and with a long TMPDIR") {
  CHECK(Station().script(R"sh(
    export RDB_NAMESPACE=left TMPDIR=$TMPDIR/$(printf 'd%.0s' {1..150})
    mkdir "$TMPDIR"
    printf 'timing.server_startup_wait_s = 200\ntiming.query_no_data_timeout_ms = 200000' >slow.toml
    xqry --config slow.toml --wait-server -s q -m 2 & client=$!
    xretractor q.rql -k -x -f -m 5
    wait $client)sh") == "10 \r\n20 \r\n");
}

TEST_CASE("a second run is refused only if it needs to be served or writes the same files") {
  const Station station;
  const std::string said = station.script(R"sh(
    mkdir other; cp q.rql a.txt other
    serve q.rql -x
    try xretractor q.rql -k -x
    try xretractor -k
    try xretractor q.rql -k -x -n two
    try xretractor q.rql -k -f -m 3 | sed "s|$(pwd -P)|.|"
    RDB_NAMESPACE=apart try xretractor q.rql -k -x | sed "s|$(pwd -P)|.|"
    cd other
    try xretractor q.rql -k -f -m 3
    try xretractor q.rql -k -f -m 3 -n two
    values q
    try xretractor -n Two | head -1
    try xretractor -n two -a
    xqry -k; wait $server)sh");
  CHECK(said == "37 error: the unnamed instance is already running (pid N)\n"
                "37 error: the unnamed instance is already running (pid N)\n"
                "16 error: stream 'a' is already served by the unnamed instance (pid N)\n"
                "16 error: storage file './q' is already written by the unnamed instance (pid N)\n"
                "16 error: storage file './q' is already written by the unnamed instance (pid N)\n"
                "0 warning: the unnamed instance is already running (pid N), so this run is not served\n"
                "0 warning: stream 'a' is already served by the unnamed instance (pid N), so this run is not served\n"
                "0,10 1,20\n"
                "22 error: invalid instance name 'Two'\n"
                "22 error: --autoname and --name are mutually exclusive\n");
}

TEST_CASE("after kill -9 the next server starts, and --cleanup removes the leftovers") {
  CHECK(Station().script(R"sh(
    serve q.rql -x; kill -9 $server; wait $server 2>/dev/null || true
    try xqry -b
    serve q.rql -x; xqry -s q -m 1; kill -9 $server; wait $server 2>/dev/null || true
    xretractor -o
    find "$TMPDIR" -name '*.lock' -o -type s)sh") ==
        "0 xqry: no live xretractor instance\n10 \r\n"
        "Removed leftovers of dead instances: 1 instance lock(s), 0 IPC identity set(s), 0 bus segment(s).\n");
}

TEST_CASE("an idle server logs, answers and counts steps") {
  const Station station;
  CHECK(station.script(R"sh(
    serve -j 2>log
    try xqry -d; xqry -d -y; try xqry -s q; try xqry -a 'SELECT * STREAM b FROM a'
    try xretractor -j -n other | sed -n '2p'
    xqry -x service -k; wait $server
    head -2 log
    echo '// nothing' >empty.rql
    xretractor empty.rql -a -m 2 | sed -E 's/[a-z]+_[a-z]+/NAME/'
    grep -c 'Idle mode' "$TMPDIR/xretractor.log")sh") ==
        "0 no active plan\n---\napiVersion: xqry/v1\nstreams: []\n"
        "2 xqry: q: server has no plan loaded (idle); load one with --reset\n"
        "2 xqry: bad rcv: no active plan; load one with --reset\n"
        "error: only one service instance is allowed, and instance 'service' (pid N) is one\n"
        "<6>[I] No query file provided\n<6>[I] Idle mode: no queries to process\n"
        "Instance name: NAME\n1\n");
}

TEST_CASE("commands find their way among several instances") {
  const Station station;
  station.write("plans/b.rql", "DECLARE w INTEGER STREAM b, 1 FILE 'a.txt'");
  CHECK(station.script(R"sh(
    serve q.rql -n left -m 9999; left=$server
    serve plans/b.rql -n right -x
    xqry -b | sed -E "s/ +/ /g; s/-+/-/g; s/[0-9]{2,}/N/"
    xqry -b -y | sed -n "s|$PWD|.|; s/pid: .*/pid: N/; 10,\$p"
    xqry -t b -j
    xqry -a 'SELECT w + 1 STREAM c FROM b'
    xqry -x right -d -j
    try xqry -d
    try xqry -s nope
    try xqry -a 'SELECT * STREAM d FROM a+b'
    try xqry -x left -a 'SELECT * STREAM c FROM a'
    xqry -x left -k; xqry -x right -k; wait $left $server)sh") == R"(NAMESPACE: (default)
SERVER | PID | MODE | QUERY | STREAMS
-+-+-+-+-
left | N | M | .../work/q.rql | a
 | | | | q
right | N | X | .../plans/b.rql | b
MODE: N=normal, R=realtime, F=no-clock, U=until-eof, M=llimitqry, X=xqrywait, S=service
      - a
      - q
  - name: right
    namespace: null
    pid: N
    modes: X
    query: "./plans/b.rql"
    streams:
      - b
{"version":1,"event":"schema","stream":"b","delta":"1","query":"DECLARE w INTEGER STREAM b, 1 FILE 'a.txt'","fields":[{"name":"w","type":"INTEGER","count":1}]}
{"version":1,"event":"streams","streams":[{"name":"b","delta":"1"},{"name":"c","delta":"1"}]}
22 xqry: several instances are running (instance 'left', instance 'right'); use --server <name>
2 xqry: nope: stream not found on any live instance
22 xqry: ad-hoc query crosses a server boundary: it reads from instance 'left', instance 'right'
2 xqry: bad rcv: stream 'c' is already served by instance 'right' (pid N)
)");
}

TEST_CASE("the instance without a name can be waited for and chosen") {
  const Station station;
  station.write("b.rql", "DECLARE w INTEGER STREAM b, 1 FILE 'a.txt'");
  CHECK(station.script(R"sh(
    xqry -w -b | grep -c unnamed & waiter=$!
    serve q.rql; first=$server; wait $waiter
    serve b.rql -n two
    xqry -x '(unnamed)' -k; wait $first; xqry -k; wait $server)sh") == "1\n");
}

TEST_CASE("rql run --serve keeps its own defaults") {
  const Station station(fed_plan);
  CHECK(station.script(R"sh(
    open_feed
    rql run q.rql --serve lab --storage out 2>summary 3>&- & server=$!; await is_up
    seq 3 >&3; await has_count q 3
    xqry -x lab -a 'SELECT q[0] + 1 STREAM r FROM q'
    try rql run q.rql --serve lab --storage elsewhere
    seq 4 5 >&3; close_feed; wait $server
    values out/q; values out/r; ls out | grep -c desc; grep -c out/r summary)sh") ==
        "1 error: instance 'lab' is already running (pid N)\n0,10 1,20 2,30 3,40 4,50\n3,41 4,51\n2\n1\n");
}
