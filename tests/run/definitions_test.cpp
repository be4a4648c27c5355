// DEFINE and IMPORT, where they meet files, messages and labels. What calls mean is in tests/passes/cases.
#include <fmt/core.h>

#include "tests/run/support.hpp"

namespace rql::test {
namespace {

const std::string one_source = "DECLARE v INTEGER STREAM s, 1 FILE 's.txt'\n";

struct Importing : Bench {
  explicit Importing(const std::string& query) : Bench(query) {
    write("s.txt", "1 2 3");
    write("lib/outer.rql", "IMPORT 'inner.rql'\n// Four times\n// as much.\nDEFINE four(x) = two(two(x))\n");
    write("lib/inner.rql", "IMPORT 'outer.rql'\nLET K = 2\nLET UNUSED = 1\nDEFINE two(x) = x * ?K\n"
                           "DEFINE bad(x) = lowpass(x, 99)\n");
    write("site.yaml", "extends: default\nlibraries: [{library: lib/outer.rql}]\n");
  }
};

TEST_CASE("imports start at the importing file, are read once, and are kept in the label") {
  const std::string query =
      "IMPORT 'lib/outer.rql'\nIMPORT 'lib/inner.rql'\n" + one_source + "SELECT four(v) STREAM x FROM s\n";
  const Importing bench(query);
  CHECK(bench.printed("x") == "0:4 1:8 2:12");
  CHECK(bench.output("rql run q.rql --set K=3 --Werror --print x --format csv | tail -1") == "2,27\n");
  CHECK_CONTAINS(bench.read("x.rql.json"), "SELECT four(v) STREAM x");
  CHECK_CONTAINS(bench.read("x.rql.json"), "DEFINE two(x) = x * ?K");
  bench.output("rql verify q.rql; rql compile q.rql --format json >saved.json; rm -r lib; rql run saved.json");
}

TEST_CASE("a query's own definition wins, but not within the library") {
  const Importing bench("DEFINE two(x) = 0\nIMPORT 'lib/inner.rql'\n" + one_source + "SELECT two(v) STREAM x FROM s\n");
  bench.write("lib/inner.rql", "DEFINE two(x) = x * 2\nDEFINE six(x) = 3 * two(x)\n");
  CHECK(bench.printed("x") == "0:0 1:0 2:0");
  bench.output("sed -i 's/two(v)/six(v)/' q.rql");
  CHECK(bench.printed("x") == "0:6 1:12 2:18");
}

TEST_CASE("a manifest's library is imported by name, and listed with its summaries") {
  const Importing bench("IMPORT outer\n" + one_source + "SELECT four(v) STREAM x FROM s\n");
  CHECK_CONTAINS(bench.run("rql compile q.rql").err, "There is no library 'outer'");
  bench.write("lib/inner.rql", "DEFINE two(x) = x * 2\n");
  CHECK(bench.output("rql run q.rql --pipeline site.yaml --print x --format csv | tail -1") == "2,12\n");
  CHECK_CONTAINS(bench.output("rql plugins --pipeline site.yaml | grep 'four (outer)'"), "Four times as much.");
}

TEST_CASE("an error shows the call and the place in the body, and later lines keep their numbers") {
  const Importing bench("IMPORT 'lib/inner.rql'\n" + one_source + "SELECT 1 + bad(v) STREAM x FROM s\n");
  const std::string message = bench.run("rql compile q.rql").err;
  CHECK(message.starts_with("q.rql:3:12: error: "));
  CHECK_CONTAINS(message, "lib/inner.rql:5:28: in the body that is called:\n    5 | DEFINE bad(x) = lowpass(x, 99)\n");
  CHECK_CONTAINS(bench.run("rql compile q.rql --diagnostics json").err,
                 R"("within":[{"file":"lib/inner.rql","line":5)");

  bench.write("q.rql",
              "IMPORT 'lib/inner.rql'\n" + one_source + "SELECT two(w) STREAM x FROM s\nSELECT u STREAM y FROM s");
  CHECK_CONTAINS(bench.run("rql compile q.rql").err, "q.rql:3:12: error: Stream 'x' refers to 'w'");
  CHECK_CONTAINS(bench.run("rql compile q.rql").err, "q.rql:4:8: error: Stream 'y' refers to 'u'");

  bench.write("q.rql", "IMPORT 's.txt'\n" + one_source);
  CHECK_CONTAINS(bench.run("rql compile q.rql").err, "s.txt:1:1: error: An imported file holds only");
}

TEST_CASE("definitions are in the plan until their pass, and a saved plan keeps their places") {
  const Importing bench("IMPORT 'lib/inner.rql'\nDEFINE late(s, by) = SELECT * FROM s > by\n" + one_source +
                        "SELECT bad(v) STREAM x FROM late(s, 1)\n");
  const std::string listing = bench.output("rql compile q.rql --stop-before expandDefinitions --format listing");
  CHECK_CONTAINS(listing, "DEFINE two\tlib/inner.rql\n\tPARAMETER x\n\t:- PUSH_PARAMETER(x)\n");
  CHECK_CONTAINS(listing, "STREAM_TIMEMOVE(distance=by)");
  CHECK_CONTAINS(listing, "EXPAND(late)");
  bench.output("rql compile q.rql --stop-before expandDefinitions >before.json; "
               "rql compile q.rql --stop-after expandDefinitions >after.json; rm -r lib");
  for (const std::string saved : {"before.json", "after.json"}) {
    const std::string message = bench.run("rql compile " + saved).err;
    CHECK(message.starts_with("q.rql:4:8: error: "));
    CHECK_CONTAINS(message, "lib/inner.rql:5:28: in the body that is called:\n");
  }
}

TEST_CASE("an explanation quotes the call and the body, and a pipeline without the pass refuses definitions") {
  const Importing bench("IMPORT 'lib/inner.rql'\n" + one_source + "SELECT two(v + 1) STREAM x FROM s\n");
  CHECK_CONTAINS(bench.output("rql explain q.rql"), "two(v + 1): x * ?K");
  CHECK_CONTAINS(bench.run("rql compile q.rql --disable expandDefinitions").err,
                 "DEFINE needs the pass 'expandDefinitions'");
}

TEST_CASE("two parameters keep their own slots when their arguments read one stream") {
  const auto printed = [](const std::string& body, const std::string& arguments) {
    return Importing(one_source + "DEFINE tenfold(r) = SELECT r[0] * 10 FROM r\nDEFINE f(p, q) = " + body +
                     "\nSELECT * STREAM x FROM f(" + arguments + ")\n")
        .printed("x");
  };
  CHECK(printed("SELECT p[0] * 10 + q.v FROM p + (q > 1)", "s, s").starts_with("1:21 2:32"));
  CHECK(printed("SELECT q[0] FROM p + q", "s > 1, s").starts_with("1:2 2:3"));
  CHECK(printed("SELECT p[0] + q[0] FROM tenfold(p) + q", "s, s") == "0:11 1:22 2:33");
}

TEST_CASE("expansion has limits") {
  const auto refusal = [](int levels, const std::string& body) {
    std::string query = one_source + "DEFINE f0(x) = x\n";
    for (int level = 1; level <= levels; ++level)
      query += fmt::format("DEFINE f{}(x) = {}\n", level, fmt::format(fmt::runtime(body), level - 1));
    return Bench(query + fmt::format("SELECT f{}(v) STREAM x FROM s\n", levels)).run("rql compile q.rql").err;
  };
  CHECK_CONTAINS(refusal(60, "f{0}(x + x)"), "more than the limit of 4000000 nodes");
  CHECK_CONTAINS(refusal(300, "f{0}(x)"), "deeper than the limit of 200");
}

} // namespace
} // namespace rql::test
