// `rql test`, and the other ways to look at one pass.
#include "tests/check/support.hpp"

namespace rql::test {
namespace {

const std::string shared = "DECLARE x INTEGER, s STRING[4] STREAM a, 1 FILE 'absent.csv'\n"
                           "input: a 1 'a b', 2 b\n"
                           "input: a NULL NULL\n";

struct Cases : Workbench {
  /// What `rql test` says of a case that must fail. Its first line is the file's fifth.
  std::string failing(const std::string& lines, const std::string& name = "my.cases") const {
    write(name, shared + "== the title\n" + lines);
    return failure("rql test " + name);
  }
};

TEST_CASE_FIXTURE(Cases, "cases check listings, messages and records, however the file was saved") {
  write("clean.cases",
        shared + "== listing\nSELECT x + 2 * 3 STREAM q FROM a>1\n"
                 "has: PUSH_VAL(6)   ADD\nlacks: MULTIPLY\nvalue: q origin 1\n"
                 "same: SELECT x + 6 STREAM q FROM a>1\n\n"
                 "== before simplifying\nafter: inferFieldShapes\nSELECT 2 * 3 STREAM q FROM a\nhas: MULTIPLY\n"
                 "== switched off\noff: simplifyFieldExpressions\nSELECT 2 * 3 STREAM q FROM a\nhas: MULTIPLY\n"
                 "== message\nSELECT Sqr(x) STREAM q FROM a\nerror: did you mean 'Sqrt'?\n"
                 "== records\nSELECT x / 3.0, s, AVG(x : 1) / 4 STREAM q FROM a\n"
                 "  records: q 0.333... \"a b\" 1/4\n  records: q 0.6666667,b,0.50 NULL NULL NULL\n");
  for (const std::string resave :
       {"cat", "sed 's/$/ \\r/'", "tr '\\n' '\\r'", "sed '1s/^/\\xEF\\xBB\\xBF/'", "iconv -t UTF-16"})
    CHECK_CONTAINS(output(resave + " <clean.cases >my.cases; rql test my.cases"),
                   "ok      my.cases: records\n5 cases passed");
}

TEST_CASE_FIXTURE(Cases, "each unmet expectation fails at its own line") {
  const std::string query = "SELECT x + 1 STREAM q FROM a\n";
  CHECK_CONTAINS(failing(query + "has: MULTIPLY"), "my.cases:6:1: error: the listing lacks this");
  CHECK_CONTAINS(failing(query + "has: ADD\nhas: PUSH_VAL(1)"),
                 "my.cases:7:1: error: the listing has this only before");
  CHECK_CONTAINS(failing(query + "lacks: ADD"), "FAILED  my.cases: the title");
  CHECK_CONTAINS(failing(query + "same: SELECT x + 2 STREAM q FROM a"), "give another listing");
  CHECK_CONTAINS(failing(query + "value: q origin 2"), "it is 0");
  CHECK_CONTAINS(failing(query + "error: anything"), "no such error was given");
  CHECK_CONTAINS(failing(query + "records: q 2 4 NULL"), "record 1, field 'q_0' is 3, not 4");
  CHECK_CONTAINS(failing(query + "records: q 2 3"), "its records are: 2 3 NULL");
  CHECK_CONTAINS(failing(query + "input: a x y\nrecords: q 2"), "my.cases:2:1: error: ");
  CHECK_CONTAINS(failing("SELECT y STREAM q FROM a\nhas: ADD"), "my.cases:5:8: error: unexpected error: ");
  CHECK_CONTAINS(failing("SELECT y STREAM q FROM a\nerror: something else"), "the error is another: ");
  CHECK_CONTAINS(failing("SELECT Sqr(x) STREAM q FROM a\nerror: Sqr", "topologicalSort.cases"), "1 of 1 case failed");
}

TEST_CASE_FIXTURE(Cases, "a file that checks nothing does not pass") {
  CHECK_CONTAINS(failing("SELECT x STREAM q FROM a"), "this case expects nothing");
  CHECK_CONTAINS(failing("SELECT x STREAM q FROM a\nrecord: q 1"), "did you mean 'records'?");
  CHECK_CONTAINS(failing("SELECT x STREAM q FROM a\nhas:"), "nothing follows 'has:'");
  CHECK_CONTAINS(failing("after: topologicSort\nhas: x"), "did you mean 'topologicalSort'?");
  CHECK_CONTAINS(failure("rql test /dev/null"), "the file has no case");
}

TEST_CASE_FIXTURE(Cases, "a plan can be piped from one stage to the next, and run") {
  write("a.txt", "1 2");
  write("q.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT x * (2 + 3) STREAM q FROM a VOLATILE\n");
  for (const std::string stop :
       {"--stop-before checkFunctionCalls", "--stop-before simplifyFieldExpressions", "--format json"})
    CHECK(output("rql compile - " + stop + " <q.rql | rql run - --print q --format csv") == "index,q_0\n0,5\n1,10\n");
  const std::string before = output("rql compile q.rql --stop-before simplifyFieldExpressions --format listing");
  CHECK_CONTAINS(before, "ADD");
  CHECK(run("rql compile q.rql --print-before simplifyFieldExpressions").err ==
        "=== before simplifyFieldExpressions ===\n" + before);
  CHECK_CONTAINS(failure("echo SELECT | rql compile -"), "<stdin>:1:");
  CHECK_CONTAINS(failure("rql compile q.rql --format json | sed 's/\"tails\",\\|,\"tails\"//' | rql run -"),
                 "lacks 'tails'");
}

TEST_CASE_FIXTURE(Cases, "--print-changed shows what the listing does not") {
  write("q.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT x STREAM q FROM a\n");
  CHECK_CONTAINS(run("rql compile q.rql --print-changed" + planting("tag_fields")).err,
                 "\n+WITH q.q_0: site.unit = 'V'\n");
  CHECK_CONTAINS(run("rql compile q.rql --print-changed" + planting("make_volatile")).err, "\n+WITH q: profile = 2\n");
}

} // namespace
} // namespace rql::test
