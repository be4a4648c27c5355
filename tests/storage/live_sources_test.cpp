// Recording from ports, FIFOs and standard input. Tests wait for what a run does, never for a length of time.
#include <tuple>

#include <fmt/core.h>

#include "fixtures.hpp"
#include "tests/support/ports.hpp"

using namespace rql::test;

namespace {

std::string copy_of(std::string_view source, std::string_view interval = "1/100") {
  return fmt::format("DECLARE v INTEGER STREAM s, {} {}\nSELECT v STREAM x FROM s\n", interval, source);
}

std::string until_true(std::string_view condition) {
  return fmt::format("until {} || ! kill -0 $!; do sleep 0.01; done; ", condition);
}

} // namespace

TEST_CASE("a port gives its bytes unchanged, echoes none, and is left as it was found") {
  for (const bool never_waits : {false, true}) {
    const Sandbox box;
    const Pty pty(box);
    termios before = pty.mode();
    if (never_waits) {
      ::cfmakeraw(&before);
      before.c_cc[VMIN] = 0;
      pty.set(before);
    }
    box.write("p.rql", copy_of("FILE 'port' WITH (baud = 115200)"));
    Recorder recorder(box, "");
    recorder.await([&] { return pty.is_raw(); });
    const termios during = pty.mode();
    CHECK(::cfgetispeed(&during) == B115200);
    pty.send(raw({13}));
    recorder.await([&] { return size_of(box, "x") == 4; });
    pty.send(raw({1, 127, 2, 17, 10, 3}));
    recorder.await([&] { return size_of(box, "x") == 28; });
    CHECK(recorder.end(SIGTERM) == 0);
    CHECK(stored(box.path("x")) == "13 1 127 2 17 10 3");
    CHECK(pty.echoed() == 0);
    const termios after = pty.mode();
    CHECK(std::tuple(after.c_iflag, after.c_lflag, after.c_cflag, after.c_cc[VMIN]) ==
          std::tuple(before.c_iflag, before.c_lflag, before.c_cflag, before.c_cc[VMIN]));
    box.write("p.rql", copy_of("FILE 'port' WITH (baud = 13)"));
    CHECK_CONTAINS(box.run("rql run p.rql").err, "the speeds are");
  }
}

TEST_CASE("on a port each whole line is a record at once, and no part of a line is") {
  for (const auto& [format, gap] : {std::pair("csv", ","), {"text", " "}}) {
    const Sandbox box;
    Pty pty(box);
    box.write("p.rql", fmt::format("DECLARE v INTEGER, w INTEGER STREAM s, 1 FILE 'port' WITH (format = '{}')\n"
                                   "SELECT v STREAM x FROM s",
                                   format));
    pty.send(fmt::format("3{}9\n", gap));
    Recorder recorder(box, "");
    recorder.await([&] { return pty.is_raw(); });
    pty.send(fmt::format("10{0}1\r\n2", gap));
    recorder.await([&] { return size_of(box, "x") == 4; });
    pty.send(fmt::format("0{0}2\r\n30{0}3", gap));
    recorder.await([&] { return size_of(box, "x") == 8; });
    CHECK(recorder.end(SIGTERM) == 0);
    CHECK(stored(box.path("x")) == "10 20");
  }
}

TEST_CASE("a port keeps a header that comes first, and no failing sensor or doubled line end goes unnoticed") {
  const Sandbox box;
  Pty pty(box);
  box.write("p.rql",
            "DECLARE v INTEGER, w INTEGER STREAM s, 1 FILE 'port' ONESHOT WITH (format = 'csv', bad_rows = 'null')\n"
            "SELECT v STREAM x FROM s");
  Recorder recorder(box, "");
  recorder.await([&] { return pty.is_raw(); });
  pty.send("w,v\n\r1,10\n\r,\n,\nread failed\nread failed\n");
  recorder.await([&] { return size_of(box, "x") == 16; });
  pty.hang_up();
  CHECK(recorder.end(0) == 0);
  CHECK(stored(box.path("x")).starts_with("10 "));
}

TEST_CASE("a recorder that is killed and restarted a hundred times loses no stored record") {
  const Sandbox box;
  const Pty pty(box);
  box.write("p.rql", "DECLARE n INTEGER, v INTEGER STREAM s, 1/1000 FILE 'port' WITH (format = 'csv')\n"
                     "SELECT n, v STREAM x FROM s\nSELECT v STREAM recent FROM s RETENTION 7 3\n");
  int sent = 0;
  std::string before;
  for (std::size_t round = 0; round < 100; ++round) {
    const std::size_t goal = size_of(box, "x") + 8 * (1 + round % 5);
    // The recorder is to find the port in the middle of a line, however soon it starts.
    if (round > 0) pty.send(" ");
    Recorder recorder(box, "--append");
    recorder.await([&] {
      // Every third reading fails, and each send ends within a line.
      if (pty.is_raw() && pty.unread() < 100 && ++sent > 0)
        pty.send(fmt::format("{}\n{},", sent % 3 == 1 ? "" : std::to_string(1 - sent), sent));
      return size_of(box, "x") >= goal;
    });
    recorder.end(SIGKILL);
    const std::string now = stored(box.path("x"));
    REQUIRE(now.starts_with(before + (round == 0 ? "" : " ")));
    REQUIRE_FALSE(stored(box.path("recent")).starts_with("error"));
    before = now;
  }
  CHECK(box.output("rql cat x --format csv | awk -F, 'NR > 1 && ($2 <= last || $3 != ($2 % 3 ? -$2 \"\" : \"\")) "
                   "{ print } NR > 1 { last = $2 }'")
            .empty());
  CHECK(box.output("rql cat x --about | grep -c began") == "100\n");
  CHECK_FALSE(contains(listing(box.path()), "old"));
}

TEST_CASE("a live source's good records outlast a bad value or half a record") {
  for (const auto& [source, bytes] : {std::pair("FILE '-' WITH (format = 'csv')", R"(v\n1\n2\noops\n4\n)"),
                                      {"FILE '/dev/stdin' WITH (format = 'text')", "1 2 oops 4"},
                                      {"DEVICE '/dev/stdin'", R"(\1\0\0\0\2\0\0\0\3)"}}) {
    const Sandbox box;
    box.write("p.rql", copy_of(source));
    const Outcome outcome = box.run(fmt::format("printf '{}' | rql run p.rql", bytes));
    CHECK(outcome.code == 1);
    CHECK_CONTAINS(outcome.err, "the records before this are stored");
    CHECK(stored(box.path("x")) == "1 2");
    CHECK_CONTAINS(box.run(": | rql run p.rql").err, "empty");
    CHECK(stored(box.path("x")) == "1 2");
  }
}

TEST_CASE("text that a live source reads as binary gets a warning") {
  const Sandbox box;
  box.write("p.rql", copy_of("FILE '-'"));
  CHECK_CONTAINS(box.run("echo 20.77,1013.2 | rql run p.rql").err, "WITH (format = 'csv')");
}

TEST_CASE("each new writer of a FIFO may send a header") {
  const Sandbox box;
  box.write("p.rql", copy_of("FILE 'feed.csv'") + "RULE r ON x WHEN x[0] > 0 DO SYSTEM 'echo $RQL_FIELD_0 >>seen'");
  box.output("mkfifo feed.csv; rql run p.rql --realtime --allow-system & printf 'v\\n1\\n' >feed.csv; " +
             until_true("rql cat x --last 1 | grep -q NULL && test -s seen") + "printf 'v\\n2\\n' >feed.csv; " +
             until_true("grep -q 2 seen") + "kill $!; wait $!");
  CHECK(box.read("seen") == "1\n2\n");
}

TEST_CASE("the keyword of a source picks its format and the kind of its file") {
  const Sandbox box;
  box.output("printf '12\\n' | tee x.txt x.csv >x.bin; mkfifo pipe");
  const auto outcome = [&](std::string_view source, std::string_view command = "xretractor p.rql -fuk") {
    box.write("p.rql", fmt::format("DECLARE b BYTE STREAM s, 1 {}\nSELECT b+0 STREAM x FROM s", source));
    return box.run(fmt::format("rm -f *.desc; {}", command));
  };
  for (const auto& [source, values, type] : {std::tuple("BINFILE 'x.txt'", "49 50 10", "BINFILE"),
                                             {"BINFILE 'x.csv'", "49 50 10", "BINFILE"},
                                             {"TEXTFILE 'x.bin'", "12", "TEXTSOURCE"}}) {
    CHECK(outcome(source).code == 0);
    CHECK(stored(box.path("x")) == values);
    CHECK_CONTAINS(box.read("s.desc"), fmt::format("TYPE {}\n", type));
  }
  for (const char* source : {"BINFILE 'pipe'", "TEXTFILE 'pipe' HOLD", "DEVICE 'x.bin'", "BINFILE '.'"})
    CHECK(outcome(source).code == 71);
  CHECK_CONTAINS(outcome("BINFILE 'pipe'", "rql run p.rql").err,
                 "stream 's': BINFILE 'pipe' is a FIFO, not a regular file");
  CHECK(outcome("BINFILE 'pipe'", "xretractor -c p.rql").code == 0);
  CHECK(outcome("DEVICE 'absent'").code == 5);
}

TEST_CASE("a DEVICE gives NULL for a record that is late, and keeps what has come of it") {
  const Sandbox box;
  box.write("p.rql", copy_of("DEVICE 'pipe'") + "RULE r ON x WHEN x[0] = 2 DO SYSTEM 'touch done'");
  const std::string start = R"(rm -f x* done pipe; mkfifo pipe; exec 3<>pipe; printf '\1\0\0\0\2\0' >&3; )";
  box.output(start + "xretractor p.rql -k 3>&- & " + until_true("test $(cat x | wc -c) -ge 12") +
             R"(printf '\0\0' >&3; )" + until_true("test -e done") + "kill $!; wait $!");
  CHECK(stored(box.path("x")).starts_with("1 - -"));
  CHECK_CONTAINS(stored(box.path("x")), "- 2");

  SUBCASE("and waits as long as TIMEOUT or the configuration says") {
    box.write("slow.toml", "sources.timeout_s = 1000.5");
    for (const auto& [clause, options] : {std::pair("TIMEOUT 1000", ""), {"", "-g slow.toml"}}) {
      box.write("p.rql", copy_of(fmt::format("DEVICE 'pipe' {}", clause)));
      const Outcome outcome = box.run(start + fmt::format("xretractor p.rql -k -m 3 {} & ", options) +
                                      until_true("test -s x") + R"(sleep 0.1; printf '\0\0' >&3; wait $!)");
      CHECK_CONTAINS(outcome.err, "is longer than the interval");
      CHECK(stored(box.path("x")) == "1 2");
    }
    box.output(start + "xretractor p.rql -k -f -m 4 -g slow.toml");
    CHECK(stored(box.path("x")) == "1 - -");
    for (const char* bad : {"-1", "86401", "'1'", "nan"}) {
      box.write("bad.toml", fmt::format("sources.timeout_s = {}", bad));
      CHECK_CONTAINS(box.run("xretractor p.rql -k -m 2 -g bad.toml").err, "Configuration error: sources.timeout_s");
    }
  }
  SUBCASE("and is exhausted only by an end that follows a byte") {
    box.output("rm x*; xretractor p.rql -ku 3>&- & " + until_true("test -s x") +
               R"(printf '\7\0\0\0\1' >pipe; wait $!)");
    CHECK(stored(box.path("x")).starts_with("- "));
    CHECK_CONTAINS(stored(box.path("x")), "- 7");
  }
}

TEST_CASE("devices wait at the same time, each until its own deadline") {
  const Sandbox box;
  box.write("p.rql", copy_of("DEVICE 'slow' TIMEOUT 1000") +
                         "DECLARE v INTEGER STREAM t, 1/100 DEVICE 'quick'\nSELECT v STREAM y FROM t");
  // The record of `quick` is given up while the run still waits for `slow`.
  box.output("mkfifo slow quick; exec 3<>slow 4<>quick; xretractor p.rql -k -m 2 & " + until_true("test -s y") +
             R"(printf '\2\0\0\0' >&4; printf '\1\0\0\0' >&3; wait $!)");
  CHECK(stored(box.path("x")) + " " + stored(box.path("y")) == "1 -");
}

TEST_CASE("a silent source is named, and holds up no other") {
  const Sandbox box;
  box.write("p.rql", copy_of("FILE 'talks.txt'") + "DECLARE v INTEGER STREAM mute, 1/100 FILE 'mute.txt'\n"
                                                   "SELECT v STREAM y FROM mute");
  box.run("mkfifo talks.txt mute.txt; exec 3<>talks.txt; echo 1 2 3 >&3; rql run p.rql 2>log & " +
          until_true("grep -q TIMEOUT log") + "kill $!; wait $!");
  CHECK_CONTAINS(box.read("log"), "source 'mute' has sent nothing");
  CHECK(stored(box.path("x")) == "1 2 3");
}

TEST_CASE("a paced run says that it is falling behind its source") {
  const Sandbox box;
  box.write("p.rql", copy_of("FILE 'feed.csv'"));
  box.output("mkfifo feed.csv; exec 3<>feed.csv; echo 0 >&3; rql run p.rql --realtime 2>log & "
             "until grep -q behind log || ! kill -0 $!; do seq 20 >&3; sleep 0.05; done; kill $!; wait $!");
  CHECK_CONTAINS(box.read("log"), "without --realtime");
}

TEST_CASE("a paced run goes on while nothing reads what it prints") {
  const Sandbox box;
  box.write("a.txt", "1 2 3");
  box.write("p.rql", copy_of("FILE 'a.txt'", "1/200000"));
  const Outcome outcome =
      box.run("mkfifo out; exec 3<>out; rql run p.rql --loop --realtime --duration 1/2 --print x --format jsonl >out");
  CHECK(outcome.code == 0);
  CHECK(box.read("x").size() == 400'000);
  CHECK_CONTAINS(outcome.err, "printing dropped");
}

TEST_CASE("a command finds the record in its environment, as data") {
  const Sandbox box;
  box.write("a.txt", "1 ok NULL  2 \"$(touch hacked); `x`\" NULL");
  box.write(
      "p.rql",
      "DECLARE n INTEGER, s STRING[24], g DOUBLE STREAM a, 1/4 FILE 'a.txt'\n"
      "SELECT n AS n, s AS s, g AS g STREAM x FROM a VOLATILE\nSELECT n STREAM y FROM a\n"
      "RULE r ON y WHEN y[0] = 2 DO SYSTEM 'echo $RQL_RULE $RQL_STREAM $RQL_INDEX $RQL_TIME'\n"
      "RULE q ON x WHEN x[0] = 2 DO SYSTEM 'echo \"$RQL_FIELD_n|$RQL_FIELD_s|${RQL_FIELD_2-unset}|$RQL_FIELD_z\"'");
  CHECK(box.output("RQL_FIELD_z=old RQL_RULE=old rql run p.rql --allow-system") ==
        "2|$(touch hacked); `x`||\nr y 1 0.25\n");
  CHECK_FALSE(box.exists("hacked"));
  CHECK_CONTAINS(box.output("rql run p.rql --allow-system --append"), "r y 3 0.75\n");
  CHECK(box.output("sed -i /RULE/d p.rql; rql run p.rql --append --print y --format csv") == "index,y_0\n4,1\n5,2\n");
}

TEST_CASE("rql cat follows a stream across segments, appending and a fresh start") {
  const Sandbox box;
  box.write("p.rql",
            "DECLARE v INTEGER STREAM s, 1 FILE '-' WITH (format = 'text')\nSELECT v STREAM x FROM s RETENTION 2 0");
  box.output("echo 1 | rql run p.rql; rql cat x --follow --format csv >seen & " + until_true("grep -q 0,1 seen") +
             "echo NULL 3 NULL | rql run p.rql --append; " + until_true("grep -q ^3, seen") +
             "echo 7 | rql run p.rql; " + until_true("grep -q 0,7 seen") + "kill $!");
  CHECK(box.read("seen") == "index,x_0\n0,1\n1,\n2,3\n3,\nindex,x_0\n0,7\n");
}

TEST_CASE("a live run whose directory is deleted ends with an error") {
  const Sandbox box;
  box.write("a.txt", "1 2 3");
  box.write("p.rql", copy_of("FILE 'a.txt'"));
  const Outcome outcome =
      box.run("rql run p.rql --loop --realtime --storage out & " + until_true("test -s out/x") + "rm -r out; wait $!");
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.err, "deleted or moved");
}

TEST_CASE("a DISPOSABLE file goes only if it is the one that was read, to its end") {
  const Sandbox box;
  const auto is_kept = [&](std::string_view statements, std::string_view options) {
    box.write("a.txt", "1 2 3 4 5");
    box.write("b.txt", "1 2");
    box.write("p.rql", fmt::format("DECLARE v INTEGER STREAM a, 1 FILE 'a.txt' DISPOSABLE\n"
                                   "DECLARE w INTEGER STREAM b, 1 FILE 'b.txt'\n{}",
                                   statements));
    const Outcome outcome = box.run(fmt::format("rql run p.rql --overwrite --allow-system {}", options));
    CHECK(outcome.code == 0);
    CHECK(contains(outcome.err, "was not deleted") == box.exists("a.txt"));
    return box.exists("a.txt");
  };
  const std::string copy = "SELECT v STREAM x FROM a\n";
  CHECK_FALSE(is_kept(copy, ""));
  CHECK_FALSE(is_kept(copy, "--loop --duration 5"));
  CHECK_FALSE(is_kept("SELECT * STREAM x FROM a@(2,2)", ""));
  CHECK(is_kept(copy, "--loop --duration 4"));
  CHECK(is_kept("SELECT v+w STREAM x FROM a+b", ""));
  CHECK(is_kept("SELECT w STREAM x FROM b", ""));
  CHECK(is_kept(copy + "RULE r ON x WHEN x[0] = 2 DO SYSTEM 'cp b.txt new; mv new a.txt'", ""));
  CHECK(is_kept(copy + "RULE r ON x WHEN x[0] = 2 DO SYSTEM 'echo \" 6\" >>a.txt'", ""));
}

TEST_CASE("the summary says which sources started again") {
  const Sandbox box;
  box.write("p.rql", copy_of("FILE 'a.txt'", "1") +
                         "DECLARE k INTEGER STREAM taps, 1 FILE 'k.txt'\nSELECT k STREAM y FROM taps");
  box.output("echo 1 2 3 >a.txt; echo 5 >k.txt");
  CHECK_FALSE(contains(box.run("rql run p.rql --loop --duration 3").err, "started again"));
  const std::string summary = box.run("rql run p.rql --loop --duration 4").err;
  CHECK_CONTAINS(summary, "s: the source ended after 3 records, and started again");
  CHECK_FALSE(contains(summary, "taps:"));
}

TEST_CASE("an option without its value is a usage error, and tables wait in TMPDIR") {
  const Sandbox box;
  box.write("a.txt", "1");
  box.write("p.rql", copy_of("FILE 'a.txt'"));
  for (const char* options : {"--storage= --overwrite", "--storage --overwrite", "--storage ''  --append --overwrite"})
    CHECK(box.run(fmt::format("rql run p.rql {}", options)).code == 2);
  CHECK(listing(box.path()) == "a.txt p.rql");
  CHECK_CONTAINS(box.run("TMPDIR=absent rql run p.rql --print s --print x").err, "'absent'");
}
