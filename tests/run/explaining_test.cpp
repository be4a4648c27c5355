// `rql explain`, `rql run --profile`, and watching the column passes.
#include "tests/run/support.hpp"

namespace rql::test {
namespace {

struct Explained : Bench {
  Explained()
      : Bench("DECLARE x DOUBLE STREAM a, 1/100 FILE 'a.txt'\n"
              "DECLARE h DOUBLE[2] STREAM taps, 1/100 FILE 'taps.txt'\n"
              "SELECT a[_] * taps[_] STREAM terms FROM a@(1,2) + taps VOLATILE\n"
              "SELECT * STREAM smooth FROM SUMC(terms)\n"
              "SELECT ( x - 1 )^20 * (2 + 3),\n"
              "       -median((x) : 3) STREAM odd FROM a\n") {
    write("taps.txt", "0.5 0.25");
  }

  /// With single spaces.
  std::string explained(std::string_view options = {}) const {
    return output(format("rql explain q.rql {} | tr -s ' '", options));
  }
};

TEST_CASE_FIXTURE(Explained, "columns and remarks of both levels come with the user's words and lines") {
  const std::string text = explained();
  CHECK_CONTAINS(text, " 4 SUMC(terms) 100 %1 DOUBLE = SUMC(%0 * 0.5, %0[n-1] * 0.25)\n");
  CHECK_CONTAINS(text, " 5 ( x - 1 )^20 * (2 + 3) 100 ");
  CHECK_CONTAINS(text, " 6 -median((x) : 3) 100 ");
  CHECK_CONTAINS(text, "simplifyFieldExpressions changed the plan\n line 5, 2 + 3: it is constant");
  CHECK_CONTAINS(text, "expandWholePowers changed nothing\n line 5, ( x - 1 )^20: it stays a power, because");
  CHECK_CONTAINS(explained("--disable foldProducts"), "foldProducts is off\n");
  CHECK(!exists("smooth"));
}

TEST_CASE_FIXTURE(Explained, "only what a run would be asked for is explained") {
  CHECK(!contains(explained(), "terms <-"));
  CHECK_CONTAINS(explained("--print terms"), "terms <-");
  CHECK_CONTAINS(run("rql explain q.rql --print term").err, "did you mean 'terms'?");
}

TEST_CASE_FIXTURE(Explained, "explaining needs no data but constants, and opens no live source") {
  const std::string whole = explained();
  output("rm a.txt");
  CHECK(explained() == whole);
  CHECK_CONTAINS(run("rql explain q.rql").err, "note: there is no file 'a.txt'");
  output("mkfifo a.txt");
  CHECK_CONTAINS(explained(), "SUMC(%0 * 0.5, ");
  CHECK(output("rql compile q.rql --stop-before foldConstants --format listing").starts_with("run live 1\n"));
  output("rm taps.txt");
  CHECK_CONTAINS(explained(), "= taps[1]");
}

TEST_CASE_FIXTURE(Explained, "a saved plan is explained, and any text stays text in JSON") {
  CHECK_CONTAINS(output("rql compile q.rql --format json | rql explain -"), "SUMC(terms)");
  write("q.rql", "DECLARE s STRING[4] STREAM a, 1 SELECT s + '\"\\\x1b\xff)' STREAM q FROM a");
  CHECK(output("rql explain q.rql --format json | python3 -c "
               "'import json, sys; print(json.load(sys.stdin)[\"columns\"][1][\"expression\"][:6])'") == "s + '\"\n");
  CHECK(!contains(explained(), "\x1b"));
}

TEST_CASE_FIXTURE(Explained, "column passes can be watched and stopped at") {
  const Outcome watched = run("rql compile q.rql --print-before foldProducts --print-after foldProducts --time-passes");
  CHECK(watched.out == output("rql compile q.rql"));
  CHECK_CONTAINS(watched.err, "=== before foldProducts ===\n%0 DOUBLE = a[0]\n%1 DOUBLE = %0 * 0.5\n");
  CHECK_CONTAINS(watched.err, "=== after foldProducts ===\n%0 DOUBLE = a[0]\n%1 DOUBLE = SUMC(%0 * 0.5");
  CHECK_CONTAINS(watched.err, "%  fuseArithmetic\n");
  CHECK_CONTAINS(run("rql explain q.rql --print-changed").err, "+++ after foldProducts\n");
  CHECK_CONTAINS(output("rql compile q.rql --stop-before foldProducts --format listing"), "SUMC(%1, %2[n-1])");
  CHECK_CONTAINS(output("rql compile q.rql --stop-after foldProducts | tee columns.json"), R"({"kind":"fold")");
  CHECK_CONTAINS(run("rql run columns.json").err, "this is a plan of columns");
  CHECK(run("rql compile q.rql --stop-after foldProducts --format dot").code == 2);
}

TEST_CASE_FIXTURE(Explained, "a profile has each expression, source and sink, and changes no result") {
  const std::string command = "rql run q.rql --print odd --export smooth=s.csv";
  const Outcome plain = run(command);
  const Outcome profiled = run(command + " --profile");
  CHECK(profiled.out == plain.out);
  CHECK(!contains(plain.err, "%"));
  for (const char* row : {" 1  read a\n", " 4  compute SUMC(terms)\n", " 5  compute ( x - 1 )^20\n",
                          " 6  compute median((x) : 3)\n", " 6  print odd\n", " 4  export smooth\n", " store "})
    CHECK_CONTAINS(profiled.err, row);
  write("profile", profiled.err);
  CHECK(std::abs(std::stod(output("awk '$1 ~ /%/ { sum += $1 } END { print sum }' profile")) - 100) < 2);
  CHECK_CONTAINS(run(command + " --profile --diagnostics json").err, "ms: compute SUMC(terms)");
}

} // namespace
} // namespace rql::test
