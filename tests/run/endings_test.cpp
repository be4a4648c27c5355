// How runs end, and what they make of their sources.
#include "core/run/ticks.hpp"
#include "tests/run/support.hpp"

namespace rql::test {
namespace {

const std::string source = "DECLARE v INTEGER STREAM a, 1/2 FILE 'a.txt'\n";
const std::string copy = source + "SELECT v STREAM x FROM a\n";

TEST_CASE("by default each stream ends where its input does, and tails are drained") {
  const Bench bench(source + "DECLARE w INTEGER STREAM b, 1 FILE 'b.txt'\n"
                             "SELECT * STREAM late FROM a>2\n"
                             "SELECT v, w STREAM both FROM a+b\n"
                             "SELECT * STREAM woven FROM a#b\n");
  bench.write("b.txt", "10 20");
  CHECK(bench.printed("late") == "2:1 3:2 4:3 5:4 6:5 7:6");
  CHECK(bench.printed("both") == "0:1,10 1:2,10 2:3,20 3:4,20");
  CHECK(bench.printed("woven") == "0:10 1:1 2:2 3:20 4:3 5:4");
  CHECK(bench.printed("b") == "0:10 1:20");
}

TEST_CASE("a file of one record is a constant") {
  const std::string selects = "SELECT v*k STREAM scaled FROM a+c\nSELECT k STREAM alone FROM c\n";
  const Bench bench(source + "DECLARE k INTEGER STREAM c, 1 FILE 'c.txt'\n" + selects);
  bench.write("c.txt", "10");
  CHECK(bench.printed("scaled") == "0:10 1:20 2:30 3:40 4:50 5:60");
  CHECK(bench.printed("alone") == "0:10 1:10 2:10");

  SUBCASE("unless it is ONESHOT") {
    bench.write("q.rql", source + "DECLARE k INTEGER STREAM c, 1 FILE 'c.txt' ONESHOT\n" + selects);
    CHECK(bench.printed("scaled") == "0:10 1:20");
  }
  SUBCASE("unless no source has more") {
    bench.write("a.txt", "1");
    CHECK(bench.printed("scaled") == "0:10");
  }
  SUBCASE("also beside a FIFO") {
    CHECK(Bench::on_one_line(bench.output("rm a.txt; mkfifo a.txt; echo 1 2 3 4 5 >a.txt & "
                                          "rql run q.rql --print alone --format csv")) == "0:10 1:10");
  }
}

TEST_CASE("a file ends, however long the run may last") {
  const Bench bench("DECLARE v INTEGER STREAM a, 1/1000 FILE 'a.txt'\nSELECT v STREAM x FROM a\n");
  for (const char* mode : {"--duration 1d", "--realtime", "--realtime --duration 1h"})
    CHECK(bench.printed("x", mode) == "0:1 1:2 2:3 3:4 4:5 5:6");
  CHECK(bench.printed("x", "--duration 2ms") == "0:1 1:2");
  CHECK(bench.run("rql run q.rql --loop").code == 2);
}

TEST_CASE("under --loop sources wrap, unless they are ONESHOT") {
  const Bench bench(copy + "DECLARE v INTEGER STREAM once, 1/2 FILE 'a.txt' ONESHOT\nSELECT v STREAM y FROM once");
  CHECK(bench.printed("x", "--loop --duration 4.25") == "0:1 1:2 2:3 3:4 4:5 5:6 6:1 7:2");
  CHECK(bench.printed("y", "--loop --duration 7/2") == "0:1 1:2 2:3 3:4 4:5 5:6 6:");
  CHECK(bench.printed("x", "--duration 0").empty());
  for (const char* bad : {"1/0", "abc", "=-1", "5x", "1.2.3", "99999999999999999999", "''", "."})
    CHECK(bench.run(format("rql run q.rql --duration{}{}", bad[0] == '=' ? "" : " ", bad)).code == 2);
}

TEST_CASE("time stays exact far beyond 2^31 seconds") {
  const Bench bench("DECLARE v INTEGER STREAM a, 1/3 FILE 'a.txt'\nSELECT v STREAM x FROM a\n");
  CHECK(bench.printed("x", "--loop --duration 1000000000000 --part 1000000000000/1000000000000") ==
        "2999999999997:4 2999999999998:5 2999999999999:6");
  CHECK_CONTAINS(bench.run("rql run q.rql --duration 9000000000000000000").err, "2^62");
}

TEST_CASE("long silences cost nothing") {
  const Bench bench("DECLARE v INTEGER STREAM a, 1/2147483647 FILE 'a.txt'\n"
                    "DECLARE v INTEGER STREAM b, 2147483647 FILE 'a.txt'\n"
                    "SELECT v STREAM x FROM a\nSELECT v STREAM y FROM b\n");
  CHECK(bench.printed("y") == "0:1 1:2 2:3 3:4 4:5 5:6");
}

TEST_CASE("slots are counted across all streams, however long their common period") {
  const run::Ticks slots({{1, 20}, {1, 30}, {1, 10}});
  CHECK(run::TickLimit(slots, 12).reached_by(100) == Fraction(3, 10));
  CHECK(run::TickLimit(slots, 12).reached_by({1, 4}) == std::nullopt);
  CHECK(run::TickLimit(slots, 0).reached_by(0) == Fraction(0));
  CHECK(slots.last_before({1, 10}) == Fraction(1, 15));
  const run::Ticks primes({{1, 2147483647}, {1, 2147483629}, {1, 2147483587}, {1, 2147483579}, {1, 2147483563}});
  CHECK(run::TickLimit(primes, 5002).reached_by(1) == Fraction(1001, 2147483629));
}

TEST_CASE("xretractor counts slots, or stops with its first source") {
  const Bench bench(copy + "DECLARE w INTEGER STREAM unused, 1/3 FILE 'b.txt'\n");
  bench.write("b.txt", "1 2 3 4 5");
  CHECK(bench.output("xretractor q.rql -f -m 9").empty());
  CHECK(bench.integers("x") == "1 2 3 4");
  bench.output("xretractor q.rql -f -m 1");
  CHECK(bench.read("x").empty());
  bench.output("xretractor q.rql -fu");
  CHECK(bench.integers("x") == "1 2 3");

  bench.write("q.rql", copy + "DECLARE w INTEGER STREAM unused, 1/3 FILE 'b.txt' HOLD\n");
  bench.output("xretractor q.rql -fu");
  CHECK(bench.integers("x") == "1 2 3 4 5 6");
}

TEST_CASE("a live source is found exhausted only when it is next due") {
  const Bench bench(copy + "DECLARE w BYTE STREAM feed, 1 FILE 'feed'\n");
  bench.output(
      "mkfifo feed; exec 3<>feed; printf ab >&3; (xretractor q.rql -fu 3>&- & "
      "until [ \"$(stat -c %s x 2>&1)\" = 20 ]; do sleep 0.01; done; exec 3>&-; wait $!) & exec 3>&-; wait $!");
  CHECK(bench.integers("x") == "1 2 3 4 5");
}

TEST_CASE("bad input stops the run and leaves the last results") {
  const Bench bench(copy);
  bench.output("rql run q.rql");
  bench.write("a.txt", "7\n8x\n9\n");
  const Outcome stopped = bench.run("rql run q.rql");
  CHECK(stopped.code == 1);
  CHECK_CONTAINS(stopped.err, "a.txt:2:1: error: '8x' is not a valid INTEGER for field 'v'");
  CHECK(bench.integers("x") == "1 2 3 4 5 6");

  const Outcome lenient = bench.run("rql run q.rql --on-bad-value null");
  CHECK(lenient.code == 0);
  CHECK_CONTAINS(lenient.err, "x: 3 records, 1 NULL, stored in x");
  CHECK_CONTAINS(lenient.err, "a: 1 bad value");
  CHECK_CONTAINS(bench.run("xretractor q.rql -fu").err, "warning: '8x'");

  CHECK_CONTAINS(bench.run(": >a.txt; rql run q.rql").err, "the source is empty");
  CHECK_CONTAINS(bench.run("rm a.txt; rql run q.rql").err, "q.rql:1:");
  CHECK(bench.run("xretractor q.rql -fu").code == 5);
}

TEST_CASE("a DISPOSABLE source goes only at a clean end") {
  const Bench bench("DECLARE v BYTE STREAM a, 1 FILE 'a.txt' DISPOSABLE\nSELECT v STREAM x FROM a\n");
  bench.output("rql verify q.rql");
  CHECK(bench.run("echo 300 >>a.txt; rql run q.rql").code == 1);
  CHECK(bench.exists("a.txt"));
  bench.output("rql run q.rql --on-bad-value null");
  CHECK_FALSE(bench.exists("a.txt"));
}

TEST_CASE("only what the user will read is stored, and overflow is pointed out") {
  const Bench bench(source + "SELECT v*1000000000 STREAM big FROM a VOLATILE\nSELECT * STREAM x FROM (big>1)+a\n");
  CHECK_CONTAINS(bench.run("rql run q.rql --storage out/new").err, "big: arithmetic overflowed to NULL");
  CHECK(bench.output("cd out/new; echo *") == "x x.desc x.meta x.rql.json x.shadow\n");
}

TEST_CASE("several printed streams") {
  const Bench bench(source + "SELECT * STREAM slow FROM a-1\n");
  CHECK(bench.output("rql run q.rql --print slow --print a --duration 1 --format csv") ==
        "index,v\n0,1\n\nindex,v\n0,1\n1,2\n");
  CHECK(bench.output("rql run q.rql --print slow --print a --duration 2 --format jsonl | cut -d'\"' -f4 | xargs") ==
        "a a slow a a slow\n");
  CHECK_CONTAINS(bench.run("rql run q.rql --print slwo").err, "did you mean 'slow'?");
}

TEST_CASE("xretractor's configuration and server flags") {
  const Bench bench(copy);
  bench.write("home/retractor/retractor.toml",
              "[storage]\ndir = 'out'\ndefault_retention = [4, 0]\n[other]\nkey = 1\n");
  CHECK(bench.run("XDG_CONFIG_HOME=home xretractor q.rql -fu").code == 71);
  bench.output("mkdir out; XDG_CONFIG_HOME=home xretractor q.rql -fu -n name -j");
  CHECK(bench.integers("out/x_segment_1") == "5 6");
  for (const char* bad : {"[storage", "storage = 1", "storage.dir = 1", "storage.default_retention = [0, 1]"}) {
    bench.write("bad.toml", bad);
    CHECK(bench.run("xretractor q.rql -fu -g bad.toml").code == 4);
  }
  CHECK(bench.run("xretractor q.rql -fu -g missing.toml").code == 4);
  CHECK(bench.run("xretractor q.rql -ft").code == 22);
  CHECK_CONTAINS(bench.run("xretractor q.rql -fuv").err, "'x' grows without limit");
}

TEST_CASE("a likely mistake in the input is pointed out") {
  const Bench bench("DECLARE x INTEGER STREAM a, 1 FILE 'a.log'\nSELECT AVG(x : 9) STREAM q FROM a");
  CHECK_CONTAINS(bench.run("cp a.txt a.log; rql run q.rql").err, "a.log: error: this looks like text");
  CHECK_CONTAINS(bench.run("head -c 8 /dev/zero >a.log; rql run q.rql").err,
                 "q: the run ended before its first record");
  CHECK(bench.run("printf '\\n\\0\\0\\0%.0s' {1..9} >a.log; rql run q.rql").err ==
        "q: 1 record, 0 NULLs, stored in q\n");

  bench.write("r.hea", "r 2 1 1\nr.dat 16 200 16 0 0 0 0 I\nr.dat 16 200 16 0 0 0 0 II\n");
  bench.write("r.dat", "abcd");
  bench.write("q.rql", "DECLARE II INTEGER, I INTEGER STREAM r, 1 FILE 'r.hea'");
  CHECK_CONTAINS(bench.output("rql run q.rql --print r --format csv"), "0,25699,25185");
  bench.write("q.rql", "DECLARE II INTEGER, other INTEGER STREAM r, 1 FILE 'r.hea'");
  CHECK_CONTAINS(bench.run("rql run q.rql --print r").err, "the field 'II' is named after one signal");
}

TEST_CASE("a FILE clause does not put other types under an earlier stream's descriptor") {
  const Bench bench(copy);
  bench.output("rql run q.rql");
  bench.write("q.rql", source + "SELECT to_float(v) STREAM y FROM a FILE 'x'");
  CHECK_CONTAINS(bench.run("rql run q.rql").err, "descriptor schema mismatch in 'x.desc'");
  CHECK(bench.integers("x") == "1 2 3 4 5 6");
}

TEST_CASE("a count with a leading zero is decimal") {
  const Bench bench(copy);
  CHECK(bench.output("xretractor q.rql -r -f -k -m 012; rql cat x --first 010 --format csv | wc -l") == "11\n");
  CHECK(bench.read("x").size() == 11 * 4);
}

TEST_CASE("a corrected declaration keeps its options") {
  const Bench bench("DECLARE v INTEGER STREAM r, 2 FILE 'r.hea' ONESHOT");
  bench.write("r.hea", "r 1 1 1\nr.dat 16\n");
  bench.write("r.dat", "ab");
  CHECK_CONTAINS(bench.run("rql run q.rql").err, "STREAM r, 1 FILE 'r.hea' ONESHOT");
}

} // namespace
} // namespace rql::test
