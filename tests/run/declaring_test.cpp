// Declarations that leave their fields or their interval to the file.
#include <fmt/format.h>

#include "tests/run/support.hpp"

namespace rql::test {
namespace {

struct Files : Bench {
  explicit Files(const std::string& query) : Bench(query) {
    write("slow.csv", "time,v\n0,1.5\n2,2.5\n4,3.5\n");
    write("fast.csv", "time,x,y\n0,1,2\n0.5,3,4\n1,5,6\n");
    write("bare.csv", "v\n1\n2\n");
  }
};

TEST_CASE("a star takes what rql declare would write, for whichever file is read") {
  const std::string rest = "SELECT * STREAM x FROM s\n";
  const Files bench("DECLARE * STREAM s FILE 'slow.csv'\n" + rest);
  for (const std::string file : {"slow.csv", "fast.csv"}) {
    const std::string declared = bench.output(fmt::format("rql declare {} | sed 's/STREAM [a-z]*/STREAM s/'", file));
    bench.write("spelt.rql", declared + rest);
    CHECK(bench.output("rql compile q.rql --source s=" + file) == bench.output("rql compile spelt.rql"));
  }
  CHECK(Files("DECLARE * STREAM s FILE 'slow.csv'\nSELECT v STREAM x FROM s").printed("x") == "0:1.5 1:2.5 2:3.5");
  CHECK(bench.output("rql compile q.rql --format json >saved.json; rql run saved.json --print x") ==
        bench.output("rql run q.rql --print x"));
}

TEST_CASE("either part may be left to the file") {
  CHECK(Files("DECLARE v DOUBLE STREAM s FILE 'slow.csv'\nSELECT sum(v) STREAM x FROM s EVERY 4s").printed("x") ==
        "0:4");
  CHECK(Files("DECLARE * STREAM s, 1/2 FILE 'bare.csv'\nSELECT sum(v) STREAM x FROM s EVERY 1s").printed("x") == "0:3");
}

TEST_CASE("what a file does not say must be declared") {
  const auto refusal = [](const std::string& query) {
    const Outcome outcome = Files(query).run("mkfifo feed.csv; rql compile q.rql");
    CHECK(outcome.code == 1);
    return outcome.err;
  };
  CHECK_CONTAINS(refusal("DECLARE * STREAM s FILE 'bare.csv'"), "bare.csv does not give one");
  CHECK_CONTAINS(refusal("DECLARE v DOUBLE STREAM s FILE 'a.txt'"), "has no header");
  CHECK_CONTAINS(refusal("DECLARE * STREAM s FILE 'feed.csv'"), "a live source");
  CHECK_CONTAINS(refusal("DECLARE * STREAM s"), "but it has none");
  CHECK_CONTAINS(refusal("DECLARE * STREAM s FILE 'gone.csv'"), "gone.csv");
  CHECK_CONTAINS(refusal("DECLARE v DOUBLE STREAM s 1/2 FILE 'slow.csv'"), "',' and the stream's interval");
}

} // namespace
} // namespace rql::test
