// `rql compile`, `rql plugins`, `rql new` and `xretractor -c`, as a user types them.
#include <sstream>

#include <fmt/core.h>

#include "tests/pipeline/support.hpp"

namespace rql::test {
namespace {

TEST_CASE_FIXTURE(Project, "a plan saved after any pass resumes to the same plan") {
  const std::string whole = output("rql compile q.rql --format json");
  std::istringstream passes(order(""));
  for (std::string pass; passes >> pass;) {
    INFO(pass);
    CHECK(output(fmt::format(
              "rql compile q.rql --stop-after {0} >p.json && rql compile p.json --format json --start-after {0}",
              pass)) == whole);
  }
}

TEST_CASE_FIXTURE(Project, "one pass can be run alone") {
  output("rql compile q.rql --stop-after checkRuleConditionShapes >p.json");
  CHECK_CONTAINS(output("rql compile p.json --start-after checkRuleConditionShapes --stop-after "
                        "simplifyFieldExpressions --format listing"),
                 "PUSH_VAL(6)");
}

TEST_CASE_FIXTURE(Project, "a saved plan is not trusted") {
  output("rql compile q.rql --stop-after inferFieldShapes >p.json");
  const auto resumed = [this](const std::string& edit) {
    const Outcome outcome = run("sed '" + edit + "' p.json >e.json; rql compile e.json --start-after inferFieldShapes");
    CHECK(outcome.code == 1);
    return outcome.err;
  };
  CHECK_CONTAINS(resumed(R"(s/"stream":"b"/"stream":"c"/)"), "the saved plan is broken");
  CHECK_CONTAINS(resumed(R"(s/"shapes"/"shapes","tails"/)"), "the attribute 'tail' is missing");
  CHECK_CONTAINS(resumed(R"(s/,"shapes"//)"), "needs 'shapes', which the saved plan lacks");
  CHECK_CONTAINS(resumed(R"(s/"calls_checked",//)"), "lacks 'calls_checked', and no pass is left");
  CHECK_CONTAINS(run("rql compile p.json --start-after topologicalSort").err, "use '--start-after inferFieldShapes'");
  CHECK(run("rql compile p.json --start-after inferFieldShapes --stop-after checkFunctionCalls").code == 2);
}

TEST_CASE_FIXTURE(Project, "traces go to standard error and leave the result alone") {
  const std::string listing = output("rql compile q.rql");
  const auto trace = [&](const std::string& options) {
    const Outcome outcome = run("rql compile q.rql " + options);
    CHECK(outcome.out == listing);
    return outcome.err;
  };
  CHECK(trace("--print-after topologicalSort") == "=== after topologicalSort ===\n" + listing);
  const auto passes = std::ranges::count(order(""), ' ');
  CHECK(std::stoi(output("rql compile q.rql --print-after all 2>&1 | grep -c '^=== after'")) == passes);
  const std::string changes = trace("--print-changed");
  CHECK_CONTAINS(changes, "+++ after simplifyFieldExpressions\n@@ ");
  CHECK_CONTAINS(changes, "+\t\tPUSH_VAL(6)\n");
  CHECK_FALSE(contains(changes, "validateConstraints"));
  CHECK_CONTAINS(trace("--time-passes"), "verifier ms");
  CHECK(std::stoi(output("rql compile q.rql --time-passes 2>&1 | grep -c %")) == passes + 2);
  CHECK_CONTAINS(trace("--print-after deduplicateSubstrats --disable deduplicateSubstrats"), "is off");
  CHECK_CONTAINS(run("rql compile q.rql --print-after topologicSort").err, "did you mean 'topologicalSort'?");
  CHECK(output("rql compile q.rql --format dot").starts_with("digraph"));
}

TEST_CASE_FIXTURE(Project, "rql exits with 1 for a refused input and 2 for wrong usage") {
  write("bad.rql", "SELECT * STREAM s FROM nowhere\n");
  for (const char* command :
       {"rql compile bad.rql", "rql compile absent.rql", "rql compile .", "rql compile q.rql >/dev/full"})
    CHECK_MESSAGE(run(command).code == 1, std::string(command));
  for (const char* command :
       {"rql", "rql compile", "rql compil q.rql", "rql compile q.rql --format yaml", "rql new pass"})
    CHECK_MESSAGE(run(command).code == 2, std::string(command));
  CHECK_CONTAINS(run("rql compil q.rql").err, "did you mean 'compile'?");
  CHECK_CONTAINS(run("rql compile").err, "see 'rql compile --help'");
  CHECK(run("cp q.rql run && rql compile run").code == 0);
  CHECK_CONTAINS(output("rql --help"), "compile");
  CHECK(output("rql --version").starts_with("rql 2."));
  CHECK(run("rql compile bad.rql --diagnostics json").err.starts_with("{"));
}

TEST_CASE_FIXTURE(Project, "a reader's options are checked when the query is compiled") {
  write("w.rql", "DECLARE v DOUBLE STREAM a, 1 FILE 'absent.csv' WITH (seperator = ';')\n");
  CHECK_CONTAINS(run("rql compile w.rql").err, "w.rql:1:54: error: the reader 'csv' has no option 'seperator'");
}

TEST_CASE_FIXTURE(Project, "colour needs a terminal, and NO_COLOR forbids it") {
  const auto on_terminal = [this](const std::string& settings) {
    return run("env -u NO_COLOR TERM=xterm " + settings + " script -qc 'rql compile absent.rql' /dev/null").out;
  };
  CHECK_CONTAINS(on_terminal(""), "\x1b[");
  CHECK(on_terminal("NO_COLOR=1").starts_with("error: cannot open"));
  CHECK(run("TERM=xterm rql compile absent.rql").err.starts_with("error: cannot open"));
}

TEST_CASE_FIXTURE(Project, "rql plugins gives JSON with kind, name, enabled and library") {
  write("check.py",
        "import json, os, sys\n"
        "rows = json.load(sys.stdin)\n"
        "assert all(os.path.isfile(row['library']) for row in rows)\n"
        "print(sorted({row['kind'] for row in rows}), [row['name'] for row in rows if not row['enabled']])\n");
  CHECK(output("rql plugins --format json --disable RDB_OPT_DEDUP_SUBSTRATES | python3 check.py") ==
        "['define', 'function', 'pass', 'source', 'writer'] ['deduplicateSubstrats']\n");
}

TEST_CASE_FIXTURE(Project, "a locked manifest stands alone, means the same, and pins every library") {
  const std::string plugins = "$(dirname $(command -v rql))/../lib/rql";
  output("mkdir site && cp " + plugins + "/functions/libtan.so " + plugins + "/sources/libnpy.so site");
  write("site/own.rql", "DEFINE twice(x) = 2 * x\n");
  write("site/site.yaml", "extends: edge\n"
                          "remove: [sin, {writer: csv}]\n"
                          "required: [simplifyFieldExpressions]\n"
                          "sources: [{library: libnpy.so, extensions: [.arr]}]\n"
                          "libraries: [{library: own.rql}]\n");
  const std::string choices = " --pipeline $PWD/site/site.yaml --plugin $PWD/site/libtan.so --disable foldProducts";
  const std::string listed = output("rql plugins" + choices + " | sort");
  output("rql plugins --lock" + choices + " >lock.yaml && rm site/site.yaml");
  CHECK(output("rql plugins --pipeline lock.yaml | sort") == listed);
  CHECK(run("grep '^  - ' lock.yaml | grep -v sha256").out.empty());
  for (const std::string file : {"libtan.so", "libnpy.so", "own.rql"}) {
    const auto changed =
        run(fmt::format("cp site/{0} kept && echo >>site/{0} && rql compile q.rql --pipeline lock.yaml", file));
    CHECK(changed.code != 0);
    CHECK_CONTAINS(changed.err, file);
    output("mv kept site/" + file);
  }
}

TEST_CASE_FIXTURE(Project, "rql new refuses what could not work, and overwrites nothing") {
  write("mine/notes.txt", "kept");
  CHECK_CONTAINS(run("rql new pass mine").err, "'mine' already exists");
  CHECK(output("ls mine") == "notes.txt\n");
  for (const std::string name : {"rate-budget", "../up", "9lives", "''"}) CHECK(run("rql new pass " + name).code == 2);
  CHECK_CONTAINS(run("rql new function SELECT").err, "keyword");
  CHECK_CONTAINS(run("rql new function lambda --python").err, "in Python");
  CHECK_CONTAINS(run("rql new function f --python --into mine").err, "'mine' already exists");
  CHECK_CONTAINS(run("rql new pass topologicalSort").err, "there is already a pass named 'topologicalSort'");
  CHECK(output("ls") == "mine\nq.rql\n");
}

TEST_CASE_FIXTURE(Project, "xretractor -c takes its plan and its letters in every spelling") {
  const std::string listing = output("rql compile q.rql");
  for (const std::string arguments :
       {"-c q.rql", "q.rql -c", "--onlycompile --queryfile=q.rql", "-cq q.rql", "-vcqq.rql"})
    CHECK(output("xretractor " + arguments) == listing);
  CHECK(output("xretractor -rc q.rql").empty());
  CHECK(output("xretractor -cd q.rql").starts_with("digraph"));
  CHECK_CONTAINS(output("xretractor -dftc q.rql"), "PUSH_VAL(6)");
  CHECK_CONTAINS(output("xretractor -c -m q.rql"), "folded\t");
  CHECK_CONTAINS(output("xretractor -c -w 1:2 q.rql"), "folded");
  CHECK_CONTAINS(output("xretractor -c -h"), "--dot");
  CHECK_CONTAINS(output("xretractor -h"), "--no-clock");
  CHECK(output("ls") == "q.rql\n");
  CHECK(output("xretractor -b") ==
        "RDB_OPT_DEDUP_SUBSTRATES=ON\nRDB_OPT_SHARE_EQUIVALENT_SELECTS=ON\nRDB_OPT_COMMUTATIVE_ADD=ON\n"
        "RDB_OPT_FACTOR_MATCHED_HASH_TIMEMOVES=ON\nRDB_BENCH_PROBE=OFF\nRDB_OPT_SIMPLIFY_EXPRESSIONS=ON\n");
}

TEST_CASE_FIXTURE(Project, "xretractor refuses with RetractorDB's lines and codes") {
  write("empty.rql", "");
  write("check.rql", "SELECT * STREAM s FROM nowhere\n");
  write("bad.toml", "[storage\n");
  CHECK(run("xretractor -c empty.rql").err.starts_with("Input file:empty.rql\nParse result:Empty file.\n"));
  CHECK(run("xretractor -c ./check.rql").err.starts_with("Input file:./check.rql\nCheck result:Stream 's'"));
  const std::pair<std::string, int> codes[] = {{"-c empty.rql", 71},
                                               {"-c check.rql", 71},
                                               {"-c absent.rql", 1},
                                               {"-c", 1},
                                               {"-c q.rql --what", 4},
                                               {"-c q.rql -k", 4},
                                               {"-c q.rql -w 2", 4},
                                               {"-c q.rql -g bad.toml", 4},
                                               {"-c q.rql --pipeline absent.yaml", 4},
                                               {"-c q.rql >/dev/full", 5},
                                               {"-c q.rql -dt", 22},
                                               {"-c q.rql -dm", 22},
                                               {"-c q.rql -q q.rql", 22}};
  for (const auto& [arguments, code] : codes) {
    INFO(arguments);
    const Outcome outcome = run("xretractor " + arguments);
    CHECK(outcome.code == code);
    CHECK(outcome.out.empty());
  }
}

} // namespace
} // namespace rql::test
