// Pacing, signals and rules. Tests wait for what a run does, never for a length of time.
#include "tests/run/support.hpp"

namespace rql::test {
namespace {

const std::string fast_copy = "DECLARE v INTEGER STREAM a, 1/1000 FILE 'a.txt'\nSELECT v STREAM x FROM a\n";

std::string until(std::string_view condition) { return format("until {}; do sleep 0.01; done; ", condition); }

TEST_CASE("paced and unpaced runs store the same bytes") {
  const Bench bench(fast_copy + "DECLARE w DOUBLE STREAM b, 1/48000 FILE 'b.txt'\n"
                                "SELECT AVG(w : 100), MAX(w : 7) STREAM smooth FROM b\n"
                                "SELECT * STREAM mixed FROM a#b\n"
                                "RULE peak ON x WHEN x[0] = 6 DO DUMP -2 TO 3 RETENTION 4\n");
  bench.write("b.txt", "0.1 NULL 2.5 -7 1e10 3 4");
  bench.output("rql run q.rql --loop --duration 1/5 --storage unpaced && rql run q.rql --loop --duration 1/5 "
               "--realtime --storage paced");
  CHECK(bench.output("diff -r -x '*.json' unpaced paced").empty());
  CHECK(bench.read("paced/x").size() == 200 * 4);
}

TEST_CASE("a paced run shows a record when it is due, and not the next one") {
  const Bench bench(fast_copy +
                    "DECLARE v INTEGER STREAM yearly, 31536000 FILE 'a.txt'\nSELECT v STREAM y FROM yearly\n");
  bench.output("rql run q.rql --loop --realtime --print x --format jsonl >lines & " +
               until("grep -q '\"index\":20,' lines") + "kill $!; wait $!");
  CHECK(bench.read("x").size() == 4 * std::stoul(bench.output("wc -l <lines")));
  CHECK(bench.read("y").empty());
}

TEST_CASE("a signal ends a run cleanly while a source blocks") {
  for (const char* signal : {"INT", "TERM", "HUP"})
    for (const char* command : {"rql run q.rql --print x >lines", "rql run q.rql --loop --realtime --print x >lines"}) {
      const Bench bench("DECLARE v BYTE STREAM a, 1/1000 FILE 'feed'\nSELECT v+0 STREAM x FROM a\n");
      bench.output(
          format("mkfifo feed; exec 3<>feed; printf abc >&3; env --default-signal {} & {} kill -{} $!; wait $!",
                 command, until("grep -q 99 lines"), signal));
      CHECK(bench.integers("x") == "97 98 99");
    }
}

TEST_CASE("a signal ends a run whose output is not being read") {
  const Bench bench(fast_copy);
  CHECK(bench
            .run("mkfifo out; exec 3<>out; rql run q.rql --loop --duration 1000000000 --print x >out & " +
                 std::string("read -n1 <&3; kill $!; wait $!"))
            .code == 1);
}

TEST_CASE("interrupting a run on files leaves the last results") {
  const Bench bench(fast_copy);
  bench.output("rql run q.rql");
  const Outcome outcome = bench.run("mkfifo out; rql run q.rql --loop --duration 1000000000 --print x >out & run=$!; "
                                    "{ read; kill $run; cat >/dev/null; } <out; wait $run");
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.err, "interrupted");
  CHECK(bench.integers("x") == "1 2 3 4 5 6");
}

TEST_CASE("a signal before a FIFO's first record leaves the last results") {
  const Bench bench(fast_copy);
  bench.output("rql run q.rql; rm a.txt; mkfifo a.txt a.csv");
  // Opening the other end waits for the run to open its own, and the signal is repeated until the run has ended.
  const auto signalled = [&](std::string_view fifo, std::string_view options) {
    return bench.run(
        format("rql run q.rql {} & exec 3>{}; while kill $! 2>/dev/null; do sleep 0.05; done; wait $!", options, fifo));
  };
  CHECK_CONTAINS(signalled("a.txt", "").err, "it stored nothing");
  bench.output("sed -i s/a.txt/a.csv/ q.rql");
  CHECK(signalled("a.csv", "--realtime").code == 0);
  CHECK(bench.integers("x") == "1 2 3 4 5 6");
}

TEST_CASE("a closed output pipe ends a run cleanly") {
  const Bench bench(fast_copy);
  for (const char* mode : {"--loop --realtime", "--loop --duration 1000000000"})
    CHECK(bench.output(format("set -o pipefail; rql run q.rql {} --print x --format csv | head -2", mode)) ==
          "index,x_0\n0,1\n");

  SUBCASE("with the summary in the same pipe") {
    CHECK(bench.run("set -o pipefail; rql run q.rql --loop --realtime --print x 2>&1 | head -2").code == 0);
  }
  SUBCASE("and a fragment neither replaces whole results nor costs a DISPOSABLE source") {
    bench.output("rql run q.rql; sed -i '1s/$/ DISPOSABLE/' q.rql; rql run q.rql --loop --duration 1000000000 --print "
                 "x | head -1");
    CHECK(bench.integers("x") == "1 2 3 4 5 6");
    bench.output("echo \"RULE r ON x WHEN x[0] = 9 DO SYSTEM 'true'\" >>q.rql; "
                 "rql run q.rql --loop --duration 1000000000 --allow-system --print x | head -1");
    CHECK(bench.read("a.txt") == "1 2 3 4 5 6\n");
  }
  SUBCASE("but a run on files still stores everything") {
    bench.output("set -o pipefail; seq 300000 >a.txt; rql run q.rql --print x | head -1");
    CHECK(bench.read("x").size() == 300'000 * 4);
  }
  SUBCASE("even while a source blocks") {
    bench.output(
        "set -o pipefail; rm a.txt; mkfifo a.txt; exec 3<>a.txt; echo 7 >&3; rql run q.rql --print x | head -2");
    CHECK(bench.integers("x") == "7");
  }
}

TEST_CASE("output that cannot be written fails the run") {
  CHECK_CONTAINS(Bench(fast_copy).run("rql run q.rql --print x >/dev/full").err, "standard output");
}

TEST_CASE("a command sees the files as a record-by-record run would have them") {
  const Bench bench(fast_copy +
                    "SELECT x[0] STREAM y FROM x\n"
                    "RULE before ON x WHEN x[0] = 5 DO DUMP -1 TO 2\n"
                    "RULE first ON x WHEN x[0] = 2 OR x[0] = 5 DO SYSTEM 'echo x $(stat -c %s x y *.tmp 2>&-)'\n"
                    "RULE after ON x WHEN x[0] = 5 DO DUMP 0 TO 1\n"
                    "RULE second ON y WHEN y[0] >= 2 AND y[0] <= 3 DO SYSTEM 'echo y $(stat -c %s x y); exit 3'\n");
  const Outcome refused = bench.run("rql run q.rql");
  CHECK(refused.code == 1);
  CHECK_CONTAINS(refused.err, "--allow-system");
  CHECK_FALSE(bench.exists("x"));
  CHECK_FALSE(contains(bench.output("rql verify q.rql"), "y 8"));

  for (const char* command : {"rql run q.rql --allow-system", "xretractor q.rql -u", "xretractor q.rql -fu"}) {
    const Outcome outcome = bench.run(format("rm -f *.tmp; {}", command));
    CHECK(outcome.code == 0);
    CHECK(outcome.out == "x 8 4\ny 8 8\ny 12 12\nx 20 16 8\n");
    CHECK_CONTAINS(outcome.err, "failed with exit code 3");
    CHECK(bench.integers("x_before_dump.tmp") == "4 5 6");
  }
}

TEST_CASE("a signal ends a run with the slot in progress") {
  const Bench bench(fast_copy + "SELECT x[0] STREAM y FROM x\nRULE stop ON x WHEN x[0] >= 3 DO SYSTEM 'kill $PPID'\n");
  bench.output("xretractor q.rql -f");
  CHECK(bench.integers("y") == "1 2 3");
}

} // namespace
} // namespace rql::test
