// Statements that are added to a running plan.
#include "tests/server/support.hpp"

using namespace rql::test;

TEST_CASE("added streams of every kind equal those of a plan that had them, and disturb nothing") {
  const Station station("LET GAIN = 3\n"
                        "DECLARE v INTEGER STREAM a, 1/10 FILE 'feed.txt'\n"
                        "DECLARE w INTEGER STREAM b, 1/20 FILE 'b.txt'\n"
                        "SELECT cumsum(v * ?GAIN), lowpass(v, 1) STREAM q FROM a\n"
                        "SELECT * STREAM late FROM a>3 VOLATILE\n"
                        "SELECT * STREAM both FROM (a>1)+b\n");
  station.write("more.rql", "SELECT * STREAM window FROM a@(2,5)\n"
                            "SELECT * STREAM joined FROM late+b\n"
                            "SELECT * STREAM slower FROM b - 1/5\n"
                            "SELECT * STREAM mixed FROM a#b\n"
                            "SELECT * STREAM left FROM mixed & 1/20\n"
                            "SELECT * STREAM right FROM mixed % 1/10\n"
                            "SELECT * STREAM shifted FROM a>1\n"
                            "SELECT * STREAM reduced FROM SUMC(b@(1,4))\n"
                            "SELECT MAX(q[0] : 7) * ?GAIN, median(q[1] : 5) STREAM sliding FROM q\n"
                            "SELECT AVG(w) STREAM blocks FROM b EVERY 6\n"
                            "SELECT * STREAM faster FROM resample(a, 1/30)\n"
                            "SELECT late[0] + $ STREAM bank[2] FROM late\n"
                            "SELECT * STREAM chosen FROM bank[1]\n");
  const std::string said = station.script(R"sh(
    seq 1000 1400 >b.txt
    for name in alone whole added; do mkdir $name; cp b.txt $name; done
    cat q.rql more.rql >whole.rql
    feed() { (cd $1; open_feed; serve ../$2 -f -u; seq 20 >&3; await has_count a 20; $3; seq 21 90 >&3; close_feed; wait $server); }
    add_all() { while read -r statement; do xqry -a "$statement"; done <../more.rql; }
    feed alone q.rql; feed whole whole.rql; feed added q.rql add_all
    for file in alone/*; do [[ -p $file || $file = *.rql.json ]] || cmp $file added/${file#*/}; done
    for stream in window joined slower mixed left right shifted reduced sliding blocks faster 'bank$1' chosen; do
      [ -s added/$stream ] || echo $stream is empty
      tail -c $(wc -c <added/$stream) whole/$stream | cmp - added/$stream
      rql cat added/$stream | grep NULL || true
    done
    rql cat added/shifted --format csv | sed -n 2p)sh");
  // The first tick after the addition is at 2.1 s, and so emits record 20, which is the 20th number fed.
  CHECK(said == "20,20\n");
}

TEST_CASE("an added recurrence starts from rest with its first record, however much history there is") {
  for (const int before : {20, 200'000}) {
    const Station station(fed_plan);
    CHECK(station.script("n=" + std::to_string(before) + R"sh(
      open_feed; serve q.rql -f -u
      seq $n >&3; await has_count a $n
      xqry -a 'SELECT cumsum(v) STREAM total FROM a'
      xqry -a 'SELECT cumsum(v), MAX(v - v : 2) STREAM windowed FROM a'
      seq 3 >&3; close_feed; wait $server
      rql cat total --format csv | cut -d, -f2 | tail -n +2 | paste -sd ' '
      rql cat windowed --format csv | cut -d, -f2 | tail -n +2 | while read -r sum; do echo $((sum - n)); done)sh") ==
          "1 3 6\n1\n3\n6\n");
  }
}

TEST_CASE("an added statement needs none of the running plan's files, and may watch a generator") {
  const Station station("DECLARE v INTEGER STREAM a, 1/10 FILE 'feed.txt'\n"
                        "SELECT fir(v, 'taps') AS f STREAM q FROM a\nSELECT v AS q STREAM named FROM a\n");
  station.write("taps", "2\n");
  CHECK(station.script(R"sh(
    open_feed; serve q.rql -f -u
    xqry -a 'SELECT v + $ STREAM bank[2] FROM a'
    rm taps
    xqry -a 'RULE any ON bank WHEN bank[0] = 3 DO DUMP 0 TO 1'
    xqry -a 'SELECT * STREAM second FROM bank[1]'
    xqry -a 'SELECT * STREAM copy[2] FROM bank[$]'
    xqry -a 'SELECT f + v STREAM r FROM q + a'
    xqry -a 'RULE high ON q WHEN f > 5 DO DUMP 0 TO 1'
    xqry -a 'SELECT q STREAM field FROM named'
    try xqry -a 'SELECT a[0] STREAM behind FROM q' | grep -o 'not in its FROM clause'
    try xqry -a 'SELECT * STREAM typo FROM namd' | grep -o "mean 'named'"
    seq 3 >&3; close_feed; wait $server
    values r; od -An -tf8 q_high_dump.tmp | xargs; cat bank*.tmp | od -An -td4 | xargs
    values second; values 'copy$0'; values field)sh") ==
        "not in its FROM clause\nmean 'named'\n0,3 1,6 2,9\n6\n3 3\n0,2 1,3 2,4\n0,1 1,2 2,3\n0,1 1,2 2,3\n");
}

TEST_CASE("subscribers, statements and rules get only the records that a sparse stream has") {
  const Station station("DECLARE v INTEGER STREAM a, 1/10 FILE 'feed.txt'\n"
                        "SELECT v * 10 AS w STREAM q FROM a WHERE v > 5\n");
  CHECK(station.script(R"sh(
    mkfifo feed.txt; rql run q.rql --serve lab 2>said & server=$!
    exec 3>feed.txt; await is_up
    xqry -a 'SELECT w + 1, diff(index()) STREAM r FROM q'
    xqry -a 'SELECT 7 STREAM s FROM r'
    xqry -a 'SELECT w STREAM joined FROM q + a'
    xqry -a 'RULE absent ON q WHEN isnull(w) = 1 DO DUMP 0 TO 1'
    xqry -a 'RULE high ON q WHEN w = 90 DO DUMP -1 TO 1'
    follow q events
    echo 1 7 8 2 3 9 4 >&3; close_feed; wait $server $follower
    grep -o '"index.*' events | paste -sd ' '
    values r; values s; values joined; ls *.tmp; values q_high_dump.tmp)sh") ==
        R"("index":1,"values":["70"]} "index":2,"values":["80"]} "index":5,"values":["90"]}
1,71, 2,81,1 5,91,3
1,7 2,7 5,7
0, 1,70 2,80 3, 4, 5,90 6,
q_high_dump.tmp
4, 5,90
)");
}

TEST_CASE("an addition reads the result of EVERY ALL as a plan on a live source does") {
  const Station station("DECLARE v INTEGER STREAM a, 1/10 FILE 'feed.txt'\n"
                        "SELECT SUM(v) AS sum, last(v) AS latest STREAM total FROM a EVERY ALL\n");
  CHECK(station.script(R"sh(
    mkfifo feed.txt; rql run q.rql --serve lab 2>said & server=$!
    exec 3>feed.txt; await is_up
    seq 5 >&3; await has_count a 5
    xqry -a 'SELECT sum * 2 AS twice, latest STREAM t FROM total'
    xqry -a 'SELECT twice + 1 STREAM u FROM t'
    xqry -a 'RULE high ON total WHEN sum > 20 DO DUMP 0 TO 1'
    try xqry -a 'SELECT v - sum STREAM less FROM a + total' | grep -o 'reads the sources twice'
    echo 6 >&3; close_feed; wait $server
    values t; values u; values total_high_dump.tmp)sh") == "reads the sources twice\n0,42,6\n0,43\n0,21,6\n");
}

TEST_CASE("an added EVERY ALL has the sender's date") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'feed.txt' WITH (format = 'csv', time = 't')\n"
                        "SELECT v STREAM q FROM a\n");
  CHECK_CONTAINS(station.script(R"sh(
    open_feed; rql run q.rql --serve lab 2>said 3>&- & server=$!; await is_up
    printf 't,v\n2024-03-01T10:00:00,1\n2024-03-01T10:00:01,2\n' >&3; await has_count q 2
    xqry -a 'SELECT sum(v) STREAM total FROM a EVERY ALL'
    echo 2024-03-01T10:00:02,3 >&3; close_feed; wait $server; rql cat total -o total.csv; cat total.csv)sh"),
                 "2024-03-01T10:00:00");
}

TEST_CASE("an addition may not join streams that the plan has not lined up") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'a.txt' WITH (start = '2024-03-01T09:00:00')\n"
                        "DECLARE w INTEGER STREAM b, 1 FILE 'a.txt' WITH (start = '2024-03-01T09:00:02')\n"
                        "SELECT v STREAM q FROM a\nSELECT w STREAM r FROM b\n");
  const std::string said = station.script(R"sh(
    serve q.rql -x; try xqry -a 'SELECT * STREAM both FROM q + r'
    xqry -a 'SELECT * STREAM alike FROM q + a'; xqry -k; wait $server)sh");
  CHECK_CONTAINS(said, "have different starts, and the running plan has not lined them up");
  CHECK(!station.exists("both.desc"));
}

TEST_CASE("an addition has the dates of the streams that it reads") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'feed.txt' WITH (start = '2024-03-01T09:00Z')\n");
  CHECK(station.script(R"sh(
    mkfifo feed.txt; rql run q.rql --serve lab 2>said & server=$!
    exec 3>feed.txt; await is_up
    xqry -a 'SELECT v AS v STREAM b FROM a'
    xqry -a 'SELECT SUM(v) AS s STREAM c FROM b EVERY 2'
    seq 4 >&3; close_feed; wait $server
    rql cat c --time --format csv | grep -o '2024[^,]*')sh") == "2024-03-01T09:00:00Z\n2024-03-01T09:00:02Z\n");
}

TEST_CASE("an addition has the dates that a live source shows, before it joins or after") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'a.csv'\nDECLARE w INTEGER STREAM z, 1 FILE 'z.csv'\n");
  CHECK(station.script(R"sh(
    mkfifo a.csv z.csv; exec 3<>a.csv 4<>z.csv
    rql run q.rql --serve lab 2>said 3>&- 4>&- & server=$!; await is_up
    xqry -a 'SELECT v AS v STREAM early FROM a'
    printf 'time,v\n2024-03-01T09:00:00Z,1\n' >&3; await has_count early 1
    printf 'time,w\n2024-03-01T10:00:00Z,1\n' >&4; await has_count z 1
    xqry -a 'SELECT v AS v STREAM late FROM early'
    try xqry -a 'SELECT v + w STREAM both FROM a + z' | grep -c 'different starts'
    echo 2024-03-01T09:00:01Z,2 >&3; exec 3>&- 4>&-; wait $server
    for name in early late; do rql cat $name --time --format csv | grep -o '2024[^,]*'; done)sh") ==
        "1\n2024-03-01T09:00:00Z\n2024-03-01T09:00:01Z\n2024-03-01T09:00:01Z\n");
}

TEST_CASE("stored additions share their threads") {
  const Station station(fed_plan);
  CHECK(station.script(R"sh(
    open_feed; rql run q.rql --serve lab 2>said 3>&- & server=$!; await is_up
    threads() { echo $1 >&3; await test -s s$1; ls /proc/$server/task | wc -l; }
    xqry -a 'SELECT v STREAM s1 FROM a'; before=$(threads 1)
    for n in $(seq 2 9); do xqry -a "SELECT v STREAM s$n FROM a"; done
    echo $(($(threads 9) - before)); xqry -k; wait $server)sh") == "0\n");
}

TEST_CASE("an added statement goes through the passes of the server's plugins") {
  const Station station(fed_plan);
  CHECK(station.script("open_feed; serve q.rql -f -u --plugin " + build_path("tests/run/libcancel_division.so") + R"sh(
    xqry -a 'SELECT v / 2 * 2 STREAM even FROM a'
    seq 3 >&3; close_feed; wait $server; values even)sh") == "0,1 1,2 2,3\n");
}

TEST_CASE("an added source starts at its first record, and so does a held one when it is first read") {
  const Station station("DECLARE v INTEGER STREAM a, 1/10 FILE 'feed.txt'\n"
                        "DECLARE h INTEGER STREAM held, 1/10 FILE 'a.txt' HOLD\n");
  station.write("d.txt", "7 8 9 10");
  CHECK(station.script(R"sh(
    open_feed; serve q.rql -f -u
    seq 5 >&3; await has_count a 5
    xqry -a "DECLARE x INTEGER STREAM d, 1/10 FILE 'd.txt'"
    xqry -a 'SELECT * STREAM pairs FROM d@(1,2)'
    xqry -a 'SELECT * STREAM woken FROM held+a'
    seq 6 50 >&3; wait $server
    values pairs; values woken)sh") == "6,8,7 7,9,8 8,10,9\n5,1,6 6,2,7 7,3,8 8,4,9\n");
}

TEST_CASE("an added rule dumps nothing older than itself, and additions are archived with their run") {
  const Station station("ROTATION 'counter'\n" + std::string(fed_plan) +
                        "RULE old ON q WHEN q[0] = 90 DO DUMP 0 TO 1\n");
  CHECK(station.script(R"sh(
    open_feed; serve q.rql -f -u
    seq 5 >&3; await has_count a 5
    xqry -a 'RULE fresh ON q WHEN q[0] > 0 DO DUMP -2 TO 1 RETENTION 9'
    xqry -a 'SELECT v STREAM r FROM a'
    seq 6 9 >&3; close_feed; wait $server
    for dump in *.tmp; do echo $dump $(od -An -td4 $dump); done
    values r.old0; cat counter)sh") ==
        "q_fresh_dump_0.tmp 60 70 80\nq_fresh_dump_1.tmp 70 80 90\nq_old_dump.tmp 90\n5,6 6,7 7,8 8,9\n1");
}

TEST_CASE("a refused statement says why and changes nothing") {
  const Station station(std::string(fed_plan) + "SELECT v STREAM brief FROM a VOLATILE\n");
  station.write("notes", "not to be lost");
  station.write("memo.rql.json", "nor is this");
  station.output("ln -s nowhere link");
  const std::pair<const char*, const char*> refusals[] = {
      {"SELECT v STREAM FROM a", "Fail parse:line 1:"},
      {"+ a", "Fail parse:line 1:"},
      {"SELECT v STREAM x FROM a SELECT v STREAM y FROM a", "exactly one SELECT or DECLARE"},
      {"SELECT v STREAM x FROM a STORAGE 'elsewhere'", "exactly one SELECT or DECLARE"},
      {"STORAGE 'elsewhere'", "'STORAGE' is not supported"},
      {"LET K = 1", "'LET' is not supported"},
      {"VAR K = 1", "'VAR' is not supported"},
      {"SELECT nope STREAM x FROM a", "Fail local chain compiler:"},
      {"RULE r ON q WHEN q[0] > 0 DO SYSTEM 'touch ran'", "DO DUMP"},
      {"RULE r ON brief WHEN brief[0] > 0 DO DUMP -5 TO 1", "needs a capacity of 6"},
      {"DECLARE v INTEGER STREAM q, 1 FILE 'a.txt'", "already exists"},
      {"DECLARE v INTEGER STREAM x, 1 FILE 'missing.txt'", "cannot open"},
      {"DECLARE v INTEGER STREAM x, 1 FILE 'a.txt' DISPOSABLE", "cannot delete files"},
      {"DECLARE v INTEGER STREAM x, 1 FILE 'feed.txt'", "can be read only once"},
      {"SELECT v STREAM notes FROM a", "not a stored stream"},
      {"SELECT v STREAM memo FROM a", "not a stored stream"},
      {"SELECT v STREAM link FROM a", "not a stored stream"},
      {"SELECT ))) STREAM q FROM a", "Fail parse:line 1:"},
      {"SELECT lowpass(v, 500) STREAM x FROM a", "at line 1:19"},
      {"DECLARE v INTEGER STREAM x, 1/1000000000 FILE 'a.txt'", "the least that can be added"},
      {"SELECT v STREAM x FROM a FILE 'q.rql'", "the plan"},
      {"SELECT v STREAM x FROM a FILE 'q'", "writing"},
      {"SELECT v + $ STREAM x[1025] FROM a", "the limit is 1024"},
  };
  std::string commands = "open_feed; serve q.rql -f -u; state() { xqry -d; xqry -b; cksum q* notes a.txt; ls -A; }\n"
                         "before=$(state)\n";
  for (std::size_t i = 0; i < std::size(refusals); ++i) {
    station.write("../statement" + std::to_string(i), refusals[i].first);
    commands += "try xqry -a \"$(<../statement" + std::to_string(i) + ")\" >../said" + std::to_string(i) + "\n";
  }
  CHECK(station.script(commands + R"sh(
    try xqry -a 'SELECT v + 1 STREAM q FROM a'
    [ "$before" = "$(state)" ]; xqry -k; wait $server)sh") ==
        "0 xqry: warning: stream 'q' already exists, so nothing was added\n");
  for (std::size_t i = 0; i < std::size(refusals); ++i) {
    const std::string said = station.read("../said" + std::to_string(i));
    CHECK_MESSAGE(said.starts_with("2 xqry: bad rcv: "), said);
    CHECK_CONTAINS(said, refusals[i].second);
  }
}

TEST_CASE("an addition that fails is dropped with those that read it, and the run goes on") {
  const Station station(fed_plan);
  station.write("d.txt", "7 8 oops 9");
  CHECK(station.script(R"sh(
    open_feed
    rql run q.rql --serve lab 2>said 3>&- & server=$!; await is_up
    xqry -a "DECLARE x INTEGER STREAM d, 1/10 FILE 'd.txt'"
    xqry -a 'SELECT * STREAM sum FROM d+q'
    seq 4 >&3; await grep -q "'sum' is dropped" said
    xqry -d -j
    xqry -a 'SELECT v STREAM d FROM a'
    seq 5 6 >&3; close_feed; wait $server
    values q; values d)sh") ==
        R"({"version":1,"event":"streams","streams":[{"name":"a","delta":"1/10"},{"name":"q","delta":"1/10"}]})"
        "\n0,10 1,20 2,30 3,40 4,50 5,60\n4,5 5,6\n");
}

TEST_CASE("a call of a definition is not taken for an earlier one after an addition has been dropped") {
  const Station station("DEFINE times(s, k) = SELECT s[0] * k AS v FROM s\n" + std::string(fed_plan));
  station.write("d.txt", "7 8 oops 9");
  CHECK(station.script(R"sh(
    open_feed; rql run q.rql --serve lab 2>said 3>&- & server=$!; await is_up
    xqry -a "DECLARE x INTEGER STREAM d, 1/10 FILE 'd.txt'"
    xqry -a 'SELECT * STREAM lost FROM times(a, 2) + d'
    xqry -a 'SELECT * STREAM thrice FROM times(a, 3)'
    seq 4 >&3; await grep -q "'lost' is dropped" said
    xqry -a 'SELECT v STREAM fivefold FROM times(a, 5)'
    echo 10 >&3; close_feed; wait $server; values fivefold)sh") == "4,50\n");
}

TEST_CASE("an addition that is far slower than real time is dropped") {
  const Station station("DECLARE v INTEGER STREAM a, 1/100 FILE 'a.txt'\nSELECT v STREAM q FROM a\n");
  station.write("a.txt", "1 2 3");
  CHECK(station.script(R"sh(
    rql run q.rql --loop --realtime --serve lab 2>said & server=$!; await is_up
    xqry -a "DECLARE x DOUBLE STREAM fast, 1/1000000 FILE 'a.txt'"
    xqry -a 'SELECT bandpower(x, 0, 1 : 16384) STREAM costly FROM fast'
    await grep -q "'costly' is dropped" said
    xqry -k; wait $server; echo $?)sh") == "0\n");
}

TEST_CASE("an addition with a new interval gets ticks of its own from the clock") {
  const Station station("DECLARE v INTEGER STREAM a, 3600 FILE 'a.txt'");
  CHECK(station.script(R"sh(
    serve q.rql -x
    xqry -a "DECLARE x INTEGER STREAM d, 1/100 FILE 'a.txt'"
    xqry -a 'SELECT 7 STREAM e FROM d'
    await test -s e -a -s e.desc -a -s e.meta
    xqry -s e -m 2 -k; wait $server)sh") == "7 \r\n7 \r\n");
}

TEST_CASE("a client calls the plan's definitions and imports libraries, but reads no file by IMPORT") {
  const Station station("IMPORT 'own.rql'\n"
                        "DECLARE v INTEGER STREAM a, 1/10 FILE 'feed.txt'\n"
                        "SELECT * STREAM q FROM doubled(a)\n");
  station.write("own.rql", "DEFINE Abs(x) = 2 * Abs(x)\nDEFINE doubled(s) = SELECT Abs(s[0]) AS v FROM s\n");
  station.write("other.rql", "DEFINE f(x) = x\n");
  station.write("by_path.rql", "IMPORT 'other.rql'\nDECLARE v INTEGER STREAM b, 1 FILE 'b.txt'\n");
  station.write("by_name.rql", "IMPORT audio\nDECLARE v INTEGER STREAM b, 1 FILE 'b.txt'\n"
                               "SELECT gain(v, 6) STREAM loud FROM b VOLATILE\n");
  CHECK(station.script(R"sh(
    seq 9 >b.txt
    open_feed; serve q.rql -f -u
    seq 3 >&3; await has_count a 3; rm own.rql
    xqry -a 'SELECT Abs(v) STREAM four FROM doubled(a)'
    xqry -a 'SELECT * STREAM eight FROM doubled(four)'
    { xqry -a "SELECT v STREAM x FROM a IMPORT 'other.rql'" 2>&1 || true; } | grep -c 'can import only a library'
    { xqry -q by_path.rql 2>&1 || true; } | grep -c 'can import only a library'
    echo 5 >&3; close_feed; wait $server
    for stream in q four eight; do rql cat $stream --format csv | tail -1; done
    rm feed.txt q.rql; echo "DECLARE v INTEGER STREAM c, 1 FILE 'b.txt'" >idle.rql
    serve idle.rql; xqry -q by_name.rql >/dev/null
    has_loud() { [[ $(xqry -d) = *loud* ]]; }; await has_loud; xqry -k; wait $server)sh") ==
        "1\n1\n3,10\n3,20\n3,40\n");
}
