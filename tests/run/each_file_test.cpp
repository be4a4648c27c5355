// One plan on many files.
#include <fmt/format.h>

#include "tests/run/support.hpp"

namespace rql::test {
namespace {

struct Nights : Bench {
  Nights() : Bench("DECLARE * STREAM s\nSELECT sum(s[1]) AS * STREAM x FROM s EVERY 2\n") {
    write("in/b.csv", "time,v\n0,1\n2,2\n4,3\n6,4\n");
    write("in/a.csv", "time,v\n0,10\n1,20\n");
  }
};

const std::string on_nights = "rql run q.rql --each s='in/*.csv' ";

TEST_CASE("tables are joined in the order of the names, with any number of threads, and nothing is stored") {
  const Nights bench;
  for (const std::string threads : {"1", "5"}) {
    bench.output(fmt::format("{}--export x=all.csv --export x=all.jsonl --threads {}", on_nights, threads));
    CHECK(bench.read("all.csv") == "file,index,time,v\nin/a.csv,0,0,30\nin/b.csv,0,0,3\nin/b.csv,1,4,7\n");
    CHECK(bench.read("all.jsonl").starts_with(R"({"file":"in/a.csv","index":0,"time":0,"v":30})"));
  }
  CHECK(bench.output(on_nights + "--print x --format csv --where 'v > 5'") ==
        "file,index,v\nin/a.csv,0,30\nin/b.csv,1,7\n");
  CHECK_FALSE(bench.exists("x"));
  CHECK(bench.output("find \"$TMPDIR\" -mindepth 1 -name 'rql-*'").empty());
}

TEST_CASE("a stem in a path gives an output, or finds an input, for each file") {
  const Nights bench;
  bench.write("q.rql",
              "DECLARE * STREAM s\nDECLARE g DOUBLE STREAM gain, 100\nSELECT v * g AS v STREAM x FROM s + gain");
  bench.write("a.txt", "2");
  bench.write("b.txt", "3");
  bench.output(on_nights + "--source gain='{}.txt' --export x='{}-out.csv'");
  CHECK(bench.read("a-out.csv") == "index,time,v\n0,0,20\n1,1,40\n");
  CHECK(bench.read("b-out.csv").ends_with("3,6,12\n"));
}

TEST_CASE("a file that fails is named and left out, and the others go on") {
  const Nights bench;
  bench.write("in/aa.csv", "");
  bench.write("in/c.csv", "time,w\n0,1\n1,2\n");
  const Outcome outcome = bench.run(on_nights + "--export x=all.csv");
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.err, "in/aa.csv");
  CHECK_CONTAINS(outcome.err, "with 'in/c.csv': its result has other columns than that of 'in/a.csv'");
  CHECK_CONTAINS(outcome.err, "2 of 4 files failed");
  CHECK(bench.read("all.csv") == "file,index,time,v\nin/a.csv,0,0,30\nin/b.csv,0,0,3\nin/b.csv,1,4,7\n");

  const std::string before = bench.read("all.csv");
  CHECK(bench.run(on_nights + "--export y=all.csv").code == 1);
  CHECK(bench.read("all.csv") == before);
}

TEST_CASE("a fault of the plan is told once, and blamed on no file") {
  const Nights bench;
  bench.write("q.rql", "DECLARE * STREAM s\nSELECT w STREAM x FROM s");
  const Outcome outcome = bench.run(on_nights + "--print x");
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.err, "error: Stream 'x' refers to 'w'");
  CHECK(outcome.err.find("error:") == outcome.err.rfind("error:"));
}

TEST_CASE("names and texts stay in their cells") {
  const Bench bench("DECLARE t STRING[8] STREAM s, 1\n");
  bench.write("=a,\"b\".csv", "t\n\"x\ny\"\nz\n");
  CHECK(bench.output("rql run q.rql --each s='*.csv' --print s --format csv") ==
        "file,index,t\n\"./=a,\"\"b\"\".csv\",0,\"x\ny\"\n\"./=a,\"\"b\"\".csv\",1,z\n");
}

TEST_CASE("what would lose a file, or have no result, is refused before any run") {
  const Nights bench;
  bench.write("other/a.csv", "time,v\n0,1\n1,2\n");
  const std::pair<std::string, std::string> refusals[] = {
      {"--export x=in/b.csv", "which is one of the inputs"},
      {"--export x='in/{}.csv'", "which is one of the inputs"},
      {"--each s=other/a.csv --export x='{}.csv'", "two exports would write 'a.csv'"},
      {"--export x=all.npy", "or to '{}.npy'"},
      {"--each t=a --print x", "names both 's' and 't'"},
      {"--source s=a --print x", "both --source and --each"},
      {"--append --print x", "excludes"},
      {"", "stores nothing"},
  };
  for (const auto& [options, reason] : refusals) {
    const Outcome outcome = bench.run(on_nights + options);
    CHECK(outcome.code == 2);
    CHECK_CONTAINS(outcome.err, reason);
  }
  CHECK_CONTAINS(bench.run("rql run q.rql --each s='*.wav' --print x").err, "no file matches '*.wav'");
}

} // namespace
} // namespace rql::test
