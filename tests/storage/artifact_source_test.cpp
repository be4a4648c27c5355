// Stored streams as the sources of other plans, and what `rql cat` and exports make of their indices and clocks.
#include <cstring>

#include "core/run/replay.hpp"
#include "faults.hpp"
#include "fixtures.hpp"

using namespace rql::test;

namespace {

/// Stores `x`, which is 1 NULL 3 4 from index 2, and has a RATIONAL beside that.
struct Stored : Sandbox {
  explicit Stored(const std::string& rest = "", const std::string& with = "") {
    write("a.txt", "0 0 1 NULL 3 4");
    write("q.rql", "DECLARE v INTEGER STREAM a, 1/4 FILE 'a.txt' " + with +
                       "\nSELECT v AS v, AVG(v : 3) AS mean STREAM x FROM a " + rest);
    output("rql run q.rql");
  }

  /// The rows of CSV after its header, on one line.
  std::string rows(const std::string& command) const {
    return output("rql " + command + " --format csv >rows; tail -n +2 rows | paste -sd ' '");
  }

  std::string read_back(const std::string& path) const {
    output("rql declare " + path + " | sed 's/STREAM [^,]*/STREAM s/' >next.rql");
    return rows("run next.rql --print s");
  }
};

constexpr const char* all_rows = "2,1,0.3333333333333333 3,,0.5 4,3,2 5,4,3.5\n";

} // namespace

TEST_CASE("cat shows and takes true indices") {
  const Stored box;
  CHECK(box.rows("cat x") == all_rows);
  CHECK(box.rows("cat x --from 3 --to 5") == "3,,0.5 4,3,2\n");
  CHECK(box.rows("cat x --where 'index() = 4' --time") == "4,1,3,2\n");
  CHECK(box.rows("cat x --origin 0 --last 1") == "3,4,3.5\n");
}

TEST_CASE("an artifact is a source with its NULLs and its origin, and BINFILE gives its bare bytes") {
  const Stored box;
  CHECK(box.output("rql declare x") == "DECLARE v INTEGER, mean DOUBLE STREAM x, 1/4 FILE 'x'\n");
  CHECK(box.read_back("x") == all_rows);
  box.write("bare.rql", "DECLARE v INTEGER[3] STREAM s, 1 BINFILE 'x'");
  CHECK(box.rows("run bare.rql --print s") == "0,1,1,3 1,0,1,2 2,3,2,1 3,4,7,2\n");
  CHECK_CONTAINS(box.run("sed -i s/BINFILE/FILE/ bare.rql; rql run bare.rql --print s").err, "BINFILE");
  box.write("over.rql", "DECLARE v INTEGER, m DOUBLE STREAM s, 1/4 FILE 'x'\nSELECT v STREAM x FROM s");
  CHECK(box.run("rql run over.rql --overwrite").code == 1);
  CHECK(box.rows("cat x") == all_rows);
}

TEST_CASE("segments are a source from the oldest that is kept") {
  CHECK(Stored("RETENTION 1 3").read_back("x") == "3,,0.5 4,3,2 5,4,3.5\n");
}

TEST_CASE("an archive is a source, with the records and the fields of its own run") {
  const Stored box;
  box.output("mkfifo feed.txt; sed s/a.txt/feed.txt/ q.rql >live.rql; cat a.txt >feed.txt & rql run live.rql");
  box.output("sed -i 's/, AVG(v : 3) AS mean//' q.rql; rql run q.rql");
  CHECK(box.read_back("x.old0") == all_rows);
}

TEST_CASE("a long stream is shown whole and in order, with or without a condition") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER, w BYTE STREAM a, 1 FILE 'a.txt'\nSELECT v AS v, w AS w STREAM x FROM a");
  box.output("seq 0 599999 | sed 's/$/ 1/; s/7 1/7 NULL/' >a.txt; rql run q.rql");
  box.output("rql cat x --format csv | tail -n +2 | cut -d, -f2- | sed 's/,$/ NULL/; s/,/ /' | cmp - a.txt");
  box.output("rql cat x --from 5 --where 'isnull(w)' --format csv | tail -n +2 | cut -d, -f1 >kept");
  box.output("seq 7 10 599999 | cmp - kept");
}

TEST_CASE("an export that cannot be closed fails, and leaves the earlier file") {
  const Stored box;
  box.write("x.csv", "earlier");
  const rql::Report report = [](const rql::Diagnostic&) {};
  rql::storage::Artifact artifact({box.path("x")}, report);
  with_failing_close([&] {
    rql::run::Output output(rql::run::bundled_writer("csv"), {"x", artifact.schema(), 1}, {}, nullptr, report);
    output.write_to(box.path("x.csv"));
    rql::run::replay(artifact, artifact.positions(), 0, output);
    CHECK_THROWS_WITH(output.finish(), doctest::Contains("No space left"));
  });
  CHECK(box.read("x.csv") == "earlier");
  CHECK(!box.exists(".x.csv.partial"));
}

TEST_CASE("a dump reaches back over records that came one at a time") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1/100 FILE 'a.txt'\nSELECT v STREAM x FROM a\n"
                     "RULE r ON x WHEN x[0] = 8 DO DUMP -3 TO 2");
  box.write("a.txt", "1 2 3 4 5 NULL 7 8 9 10");
  box.output("rql run q.rql --realtime");
  CHECK(box.output("rql cat x_r_dump.tmp --format csv | tail -n +2 | paste -sd ' '") == "4,5 5, 6,7 7,8 8,9\n");
}

TEST_CASE("a dump of a sparse stream fits the stream's descriptor") {
  const Stored box("\nSELECT v AS v STREAM e FROM a WHERE v > 0\nRULE r ON e WHEN e[0] = 4 DO DUMP -3 TO 1");
  CHECK(box.rows("cat e_r_dump.tmp") == "2,1 3, 4,3 5,4\n");
}

TEST_CASE("a dump keeps its NULLs and its indices, until a later one takes its name") {
  const Stored box("\nRULE r ON x WHEN x[0] = 3 DO DUMP -2 TO 1");
  const std::string dumped = "2,1,0.3333333333333333 3,,0.5 4,3,2\n";
  CHECK(box.rows("cat x_r_dump.tmp") == dumped);
  CHECK(box.read_back("x_r_dump.tmp") == dumped);
  box.output("echo 0 0 1 NULL 3 3 3 3 >a.txt; rql run q.rql");
  CHECK(box.rows("cat x_r_dump.tmp") == "5,3,3 6,3,3 7,3,3\n");
}

TEST_CASE("an export under --append holds the earlier runs too") {
  for (const char* keeping : {"", "VOLATILE"}) {
    const Stored box(keeping);
    box.output("rql run q.rql --export x=x.csv; rql run q.rql --append --export x=x.csv");
    CHECK(box.output("cut -d, -f3 x.csv | paste -sd ' '") == "v 1  3 4 1  3 4\n");
  }
  const Stored box;
  box.output("rql run q.rql --append --export x=x.npy; rql cat x -o whole.npy; cmp x.npy whole.npy");
  box.output("rql run q.rql --export a=a.npy; cp a.npy kept.npy");
  CHECK_CONTAINS(box.run("rql run q.rql --append --export a=a.npy").err, "cannot add to 'a.npy'");
  box.output("cmp a.npy kept.npy");
}

TEST_CASE("an export under --append has each record of a sparse stream once, even where rules run commands") {
  const Stored box("\nSELECT v AS v STREAM e FROM a WHERE v > 2\n");
  box.write("q.rql", box.read("q.rql") + "RULE r ON e WHEN e[0] = 4 DO SYSTEM 'true'");
  box.output("rql run q.rql --allow-system --append --export e=e.csv; rql cat e -o whole.csv; cmp e.csv whole.csv");
  CHECK(box.output("cut -d, -f3 e.csv | paste -sd ' '") == "v 3 4 3 4\n");
}

TEST_CASE("a sparse stream is shown at the cost of the records that it has") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT v AS v STREAM e FROM a WHERE v > 2");
  box.write("a.txt", "0 3 0 4 5");
  box.output("rql run q.rql");
  std::string stored = box.read("e");
  const double far = 1e15;
  std::memcpy(&stored[stored.size() - sizeof far - sizeof(std::int32_t)], &far, sizeof far);
  box.write("e", stored);
  CHECK(box.output("rql cat e --format csv --where 'v != 4'") == "index,v\n1,3\n1000000000000000,5\n");
}

TEST_CASE("a live recording outlasts an export that fails") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v BYTE STREAM a, 1/4 FILE '-' WITH (format = 'text')\nSELECT v STREAM x FROM a");
  box.write("x.csv", "earlier");
  const Outcome outcome = box.run("trap '' XFSZ; ulimit -f 32; yes 7 | head -20000 | rql run q.rql --export x=x.csv");
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.err, "the run goes on without this export");
  CHECK(box.read("x").size() == 20'000);
  CHECK(box.read("x.csv") == "earlier");
}

TEST_CASE("dated records have a clock in tables and in pictures") {
  const Stored box("", "WITH (start = '2024-03-01T23:59:59+01:00')");
  box.output("rql run q.rql --export x=x.csv --export x=x.jsonl --export x=x.svg");
  CHECK(box.read("x.csv").starts_with("index,time,clock,v,mean\n2,0.5,2024-03-01T23:59:59.500+01:00,1,"));
  CHECK_CONTAINS(box.read("x.jsonl"), R"({"index":4,"time":1,"clock":"2024-03-02T00:00:00.000+01:00","v":3,)");
  CHECK_CONTAINS(box.read("x.svg"), ">clock time (UTC+01:00), from 2024-03-01<");
  CHECK_CONTAINS(box.read("x.svg"), ">03-02 00:00:00.0<");
  CHECK(box.output("rql run q.rql --print x --time --format csv") == box.read("x.csv"));
}

TEST_CASE("clock times are true across the pauses of a recording, and choose its records") {
  const Stored box("", "WITH (start = '2024-03-01T09:00')");
  box.output("sed -i s/03-01T09/03-02T12/ q.rql; rql run q.rql --append --export x=x.csv; rql cat x -o again.csv");
  CHECK_CONTAINS(box.read("x.csv"), "5,1.25,2024-03-01T09:00:01.250,4,3.5\n6,1.5,2024-03-02T12:00:00.500,1,");
  CHECK(box.read("again.csv") == box.read("x.csv"));
  CHECK(box.rows("cat x --from 2024-03-01T09:00:01.25 --to 2024-03-02") == "5,4,3.5\n");
  CHECK_CONTAINS(box.run("rql cat x --from 2024-03-02T00:00Z").err, "in no known zone");
  CHECK_CONTAINS(box.output("rql plot x -o -"), "a dotted line is a pause");
  box.output("rql declare x >next.rql; rql run next.rql --export x=next.csv");
  CHECK(box.read("next.csv") == box.read("x.csv"));
}
