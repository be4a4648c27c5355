// Column passes in manifests, and each rule of their verifier, tripped by a plugin that breaks just that rule.
#include <fmt/core.h>

#include "tests/pipeline/support.hpp"

namespace rql::test {
namespace {

struct Columns : Project {
  Columns() {
    write("a.txt", "1 1\n2 4\n3 9\n4 16\n5 25\n6 36\n7 49\n8 64\n");
    write("c.rql", "DECLARE x INTEGER, y DOUBLE STREAM a, 1/10 FILE 'a.txt'\n"
                   "SELECT x * 3 STREAM tripled FROM a\n"
                   "SELECT y STREAM level FROM a\n"
                   "SELECT * STREAM slow FROM level - 1/2\n"
                   "SELECT ema(y, 0.5), median(y : 3) STREAM smooth FROM a\n"
                   "SELECT * STREAM bins FROM spectrum(level, 4, 4)\n");
  }

  static std::string entry(const std::string& rest = "") {
    return fmt::format("{{library: {}{}}}", plugin("column_saboteur"), rest);
  }

  Outcome sabotaged(const std::string& act, const std::string& options = "") const {
    write("m.yaml", "extends: default\ncolumn_passes: [" + entry(", options: {act: \"" + act + "\"}") + "]");
    return run("rql run c.rql --pipeline m.yaml --print tripled --format csv " + options);
  }

  /// The column passes that are on, each followed by a space.
  std::string column_order(const std::string& manifest) const {
    write("m.yaml", manifest);
    return output(R"(rql plugins --pipeline m.yaml | awk '$1 == "pass" && / on +columns / { printf "%s ", $2 }')");
  }
};

TEST_CASE_FIXTURE(Columns, "the verifier of columns names the pass and what it broke, and nothing is stored") {
  const std::string no_such_load = "a column loads what the source";
  for (const auto& [act, message] : std::vector<std::pair<std::string, std::string>>{
           {"erase run", "no longer begins with its 'run'"},
           {"second run", "a 'run' node stands among the columns"},
           {"text for batch size", "'batch_bytes' that is out of range"},
           {"two operations", "not just one operation"},
           {"twin", "no name of its own"},
           {"no interval", "a column has no interval"},
           {"other type", "of type FLOAT has an operation that gives INTEGER"},
           {"no slots", "a column of 0 slots"},
           {"other width", "a column of 1 slots has an operation that gives 2"},
           {"cycle", "itself"},
           {"erase what is read", "column"},
           {"lone setting", "a setting stands outside a call"},
           {"word of streams", "'input_slot' node is no operation of a column"},
           {"third operand", "'multiply' node has 3 operands"},
           {"setting as operand", "'multiply' node has 3 operands"},
           {"no shift", "'view' node lacks its 'shift'"},
           {"step of 0", "'step' that is out of range"},
           {"late phase", "'phase' that is out of range"},
           {"text for slot", "'slot' that is out of range"},
           {"aggregate without origin", "an aggregate that remembers lacks its 'origin'"},
           {"nested sample", "'sample' node must be the whole operation"},
           {"sample of a sum", "must be views or constants"},
           {"constant of wrong type", "constant"},
           {"finite integer", "only a floating value can be required to be finite"},
           {"slot past the end", "a view shows slots that its column lacks"},
           {"unknown function", "ghost"},
           {"refused setting", "alpha must be above 0"},
           {"operator's count", "not the number of slots that it declares"},
           {"load past the end", no_such_load},
           {"load another type", no_such_load},
           {"load from nowhere", no_such_load},
           {"load from later", no_such_load},
           {"load at another rate", no_such_load},
           {"erase sink", "'tripled' has lost a sink"},
           {"second sink", "'tripled' has a sink that the run did not ask for"},
           {"unasked sink", "'a' has a sink that the run did not ask for"},
           {"more slots", "the slots of 'tripled' have changed"},
           {"look back", "the first records of 'tripled' now read rows that do not exist"},
           {"look ahead", "the records of 'tripled' now wait for later input"},
           {"early origin", "an 'origin' at which its arguments do not exist yet"}}) {
    CAPTURE(act);
    const Outcome outcome = sabotaged(act);
    CHECK(outcome.code == 1);
    const std::string headline = outcome.err.substr(0, outcome.err.find('\n'));
    CHECK_CONTAINS(headline, "pass 'columnSaboteur'");
    CHECK_CONTAINS(headline.substr(std::min(headline.size(), headline.find("broke the plan"))), message);
    CHECK(!exists("tripled"));
  }
}

TEST_CASE_FIXTURE(Columns, "a pass may leave the columns in any order") {
  const Outcome reversed = sabotaged("reverse");
  CHECK(reversed.code == 0);
  CHECK_CONTAINS(reversed.out, "7,24\n");
}

TEST_CASE_FIXTURE(Columns, "a warning of a column pass obeys --Werror") {
  const Outcome strict = sabotaged("warn", "--Werror");
  CHECK(strict.code == 1);
  CHECK_CONTAINS(strict.err, "c.rql:2:10: error: this looks slow");
  CHECK(!exists("tripled"));
  CHECK(run("rql explain c.rql --pipeline m.yaml --Werror").code == 1);
  const Outcome lenient = sabotaged("warn");
  CHECK(lenient.code == 0);
  CHECK_CONTAINS(lenient.err, "warning: this looks slow");
}

TEST_CASE_FIXTURE(Columns, "a manifest without column_passes has the default ones") {
  const std::string usual = column_order("extends: default");
  CHECK_CONTAINS(usual, "foldConstants shareColumns ");
  const std::string whole = output("sed '/^column_passes:/,/^$/d' " + source_path("pipeline.yaml"));
  REQUIRE(!contains(whole, "shareColumns"));
  CHECK(column_order(whole) == usual);
  CHECK(column_order(whole + "column_passes: []").empty());
  CHECK(column_order("extends: default\ncolumn_passes: [fuseArithmetic, shareColumns]") ==
        "fuseArithmetic shareColumns ");
}

TEST_CASE_FIXTURE(Columns, "an inserted pass finds its level from its needs") {
  CHECK_CONTAINS(column_order("extends: default\ninsert: [" + entry() + "]"), "columnSaboteur ");
  CHECK_CONTAINS(column_order("extends: default\ninsert: [" + entry(", after: foldConstants") + "]"),
                 "foldConstants columnSaboteur shareColumns");
  CHECK(column_order("extends: default\ncolumn_passes: []\ninsert: [" + entry() + "]") == "columnSaboteur ");
  CHECK(!contains(column_order("extends: default\ninsert: [{library: " + plugin("needsShapes") + "}]"), "needsShapes"));
}

TEST_CASE_FIXTURE(Columns, "a pass at the wrong level is refused") {
  const std::string of_streams = "{library: " + plugin("needsShapes");
  CHECK_CONTAINS(refusal("extends: default\ncolumn_passes: [" + of_streams + "}]"),
                 "pass 'needsShapes' works on streams, not on columns");
  CHECK_CONTAINS(refusal("extends: default\ninsert: [" + of_streams + ", after: shareColumns}]"),
                 "pass 'needsShapes' is misplaced");
  CHECK_CONTAINS(refusal("extends: default\ninsert: [" + entry(", after: inferFieldShapes") + "]"),
                 "pass 'columnSaboteur' is misplaced");
  CHECK_CONTAINS(refusal("extends: default\nreplace: {simplifyFieldExpressions: " + entry() + "}"), "is misplaced");
}

TEST_CASE_FIXTURE(Columns, "the reference deployment has every switch off, even those that come later") {
  const std::string switched_on = R"( | awk '$1 == "pass" && $3 ~ /^\(/ && $4 == "on" { printf "%s ", $2 }')";
  CHECK(!output("rql plugins" + switched_on).empty());
  CHECK(output("rql plugins --pipeline reference" + switched_on).empty());
  write("later.yaml", "extends: default\ninsert: [" + entry(", switch: LATER") + "]");
  CHECK(output("rql plugins --pipeline reference --pipeline later.yaml" + switched_on).empty());
  CHECK(output("rql plugins --pipeline later.yaml --pipeline reference" + switched_on).empty());
  CHECK(output("rql plugins --pipeline reference --enable foldProducts" + switched_on) == "foldProducts ");
  write("strict.yaml", "extends: default\nrequired: shareColumns");
  CHECK(output("rql plugins --pipeline strict.yaml --pipeline reference" + switched_on) == "shareColumns ");
  // An optimisation that was added without a switch would show here.
  CHECK(!contains(output("rql explain q.rql --pipeline reference --format json"), R"("state":"changed")"));
  CHECK(!contains(output("rql explain c.rql --pipeline reference --format json"), R"("state":"changed")"));
}

TEST_CASE_FIXTURE(Columns, "the bundled deployments agree") {
  const auto results = [&](const std::string& name) {
    return output("rql run c.rql --print smooth --print slow --print tripled --pipeline " + name);
  };
  for (const char* name : {"reference", "edge", "throughput"}) CHECK(results(name) == results("default"));
  write("m.yaml", "extends: edge\noptions: {sizeBatches: {bytes: 0}}");
  CHECK_CONTAINS(run("rql run c.rql --pipeline m.yaml").err, "must be from 1024 to");
}

} // namespace
} // namespace rql::test
