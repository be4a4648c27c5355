// Passes that extend the language or the plan, and passes that are older than it.
#include <fmt/core.h>

#include "core/pipeline/deployment.hpp"
#include "tests/pipeline/support.hpp"

namespace {

using namespace rql::test;

struct Extending : Sandbox {
  Extending() {
    write("a.txt", "1 2 4 8 16 32 64 128");
    write("b.txt", "1 1 1 1 1 1 1 1");
  }

  Outcome compile(const std::string& statements, const std::string& options) const {
    return with(statements, "rql compile q.rql " + options);
  }

  /// The records of `q`, as in "1,3 2,6 ".
  std::string records(const std::string& statements, const std::string& options) const {
    const Outcome outcome = with(statements, "set -o pipefail; rql run q.rql --overwrite --print q --format csv " +
                                                 options + " | tail -n +2 | tr '\\n' ' '");
    return outcome.code == 0 ? outcome.out : outcome.err;
  }

  /// The option that has the extender do something at a place such as "after: topologicalSort".
  std::string extender(const std::string& act, const std::string& place) const {
    write("m.yaml", fmt::format("extends: default\ninsert:\n  - {{library: {}, {}, options: {{act: {}}}}}\n",
                                plugin("extender"), place, act));
    return "--pipeline m.yaml";
  }

private:
  Outcome with(const std::string& statements, const std::string& command) const {
    write("q.rql", statements + "\nDECLARE x INTEGER STREAM a, 1/10 FILE 'a.txt'\n"
                                "DECLARE y INTEGER STREAM b, 1/10 FILE 'b.txt'\n");
    return run(command);
  }
};

std::string loading(const std::string& name) { return " --plugin " + plugin(name); }
std::string released(const std::string& name) { return build_path("tests/released/1.1/lib" + name + ".so"); }

} // namespace

TEST_CASE("a helper stream can be added after any pass") {
  const Extending box;
  const rql::pipeline::Deployment deployment;
  for (const rql::pipeline::Step& step : deployment.passes()) {
    INFO(step.name);
    // `twin` makes the plan share the computation of `q`.
    CHECK(box.records("SELECT x * y STREAM q FROM (a>1) + b\nSELECT x * y STREAM twin FROM (a>1) + b",
                      box.extender("helper", "after: " + step.name)) == "2,3 3,6 4,12 5,24 6,48 7,96 ");
  }
}

TEST_CASE("helpers neither delay each other nor show in the user's record") {
  const Extending box;
  const std::string macros = loading("macros");
  CHECK(box.records("SELECT lag(x : 5), lag(x : 6), lag(lag(x : 3) : 3) STREAM q FROM a", macros) ==
        "6,2,1,1 7,4,2,2 ");
  CHECK(box.records("SELECT lag(x : 7), q[_] STREAM q FROM a", macros) == "7,1,128 ");
  CHECK(box.compile("SELECT lag(x : 1), q[1] STREAM q FROM a", macros).code == 1);
  CHECK(box.records("SELECT sum(lag(x : 2)), lag(sum(x) : 1) STREAM q FROM a EVERY 2", macros) ==
        "1,3,3 2,12,12 3,48,48 ");
  CHECK_CONTAINS(box.compile("SELECT lag(x : 1s) STREAM q FROM a", macros).err, "instead of a duration");
}

TEST_CASE("a helper gives the value of its argument, any number of times, under EVERY and beside aggregates") {
  const Extending box;
  for (const char* pattern :
       {"SELECT {0}(x * 10), {0}(x * 100), {0}({0}(x) + {0}(-x)) + x STREAM q FROM a",
        "SELECT {0}(y), {0}(a[_] * 100), {0}(q[1]) STREAM q FROM a + (b>1)",
        "SELECT {0}(x + 1), AVG(x : 2), mean({0}(x * 2) - x : 3), MAX({0}(-x) + x * 3 : 2) STREAM q FROM a",
        "SELECT {0}(mean(x : 2)), {0}(SUMC(x : 3)), x STREAM q FROM a",
        "SELECT {0}(x), sum({0}(x * 2)), MAX(x), {0}(cumsum(x)) STREAM q FROM a EVERY 2",
        "SELECT diff({0}({0}(sum(x)))), {0}(MIN(x)) + 1, mean({0}(x)) STREAM q FROM a EVERY 0.2s"}) {
    INFO(pattern);
    const std::string plain = box.records(fmt::format(fmt::runtime(pattern), ""), "");
    CHECK(!contains(plain, "error"));
    CHECK(box.records(fmt::format(fmt::runtime(pattern), "via"), loading("via")) == plain);
  }
}

TEST_CASE("a helper in a rule computes from the stream's own records") {
  const Extending box;
  const auto fired = [&](const std::string& select, const std::string& condition, const std::string& macro) {
    box.write("fired", "");
    box.records(select + " RULE r ON q WHEN " + condition + " DO SYSTEM 'printf $RQL_INDEX, >>fired'",
                loading(macro) + " --allow-system");
    return box.read("fired");
  };
  const std::string scaled = "SELECT y, x * 10 AS ten STREAM q FROM a + b";
  CHECK(fired(scaled, "via(q[1]) > 100 AND via(via(ten) + q[0]) < 640", "via") == "4,5,");
  CHECK(fired(scaled, "ten - lag(ten : 2) >= 240", "macros") == "5,6,7,");
  CHECK(fired("SELECT via(x) + 1 AS v STREAM q FROM a", "via(v) = 9", "via") == "3,");
  CHECK(fired("SELECT sum(x) AS s STREAM q FROM a EVERY 2", "lag(s : 1) = 12", "macros") == "2,");
}

TEST_CASE("numbers keep their type and their sign in a parsed expression") {
  const Extending box;
  CHECK(box.records("SELECT x STREAM q FROM a - 0.8", box.extender("numbers", "after: expandStreamGenerators")) ==
        "0,103.5 ");
}

TEST_CASE("a substrate made by hand may come before FROM is recorded or split") {
  const Extending box;
  for (const char* pass : {"checkFunctionCalls", "snapshotNamedSourceRefs", "extractIntermediateStreams"}) {
    INFO(pass);
    CHECK(box.records("SELECT q[0] + q[1] STREAM q FROM (a>5) + b\nSELECT * STREAM same FROM (a>5) + b",
                      box.extender("substrate", fmt::format("before: {}", pass))) == "5,2 6,3 7,5 ");
  }
}

TEST_CASE("semantic attributes survive every bundled pass, and keep nodes apart") {
  const Extending box;
  const std::string options = box.extender("mark", "before: checkFunctionCalls");
  const Outcome outcome = box.compile("SELECT x*x, AVG(x : 3) STREAM q FROM a\n"
                                      "SELECT x*y STREAM one FROM a + b\nSELECT x*y STREAM two FROM a + b\n"
                                      "SELECT * STREAM woven FROM (a>1) # (b>1)\nSELECT * STREAM late FROM (a>1) + b",
                                      options + " --format json");
  REQUIRE(outcome.code == 0);
  for (int mark = 1; mark <= 13; ++mark) CHECK_CONTAINS(outcome.out, fmt::format("\"site.mark\":{},", mark));
  CHECK_CONTAINS(outcome.out, "{\"name\":\"STREAM_TIMEMOVE_1_a\"");
  CHECK(!contains(outcome.out, "\"power\""));
  CHECK(!contains(outcome.out, "STREAM_SELECT"));
}

TEST_CASE("a pass can ask for the definition of each operator") {
  const Extending box;
  const std::string options = box.extender("describe", "after: topologicalSort");
  const auto check = [&](const std::string& list, const std::string& from, const std::string& description) {
    CHECK_CONTAINS(
        box.compile(fmt::format("SELECT x, y STREAM p FROM a + (b>1)\nSELECT {} STREAM q FROM {}", list, from), options)
            .err,
        description);
  };
  check("*", "a + b", "every 1/10; 1/1 0..0 needs 0; 1/1 0..0 needs 0; x; y.");
  check("*", "a # b", "every 1/20; 1/2 0..-1 needs 0; 1/2 1..0 needs 1; x y.");
  check("*", "a > 3", "every 1/10; 1/1 -3..-3 needs -3; x.");
  check("*", "a - 1/4", "every 1/4; 5/2 1..1 needs 1; x.");
  check("*", "p@(2,3)", "every 1/10; 2/2 -2..0 needs -2; p_0; p_1; p_0.");
  check("*", "p@(1,2)", "every 1/20; 1/2 -1..0 needs -1; p_0 p_1; p_0 p_1.");
  check("*", "MAX(p)", "every 1/10; 1/1 0..0 needs 0; p_0 p_1.");
  check("mean(x : 5)", "a", "every 1/10; 1/1 -4..0 needs -4; x.");
  check("mean(x), MAX(x : 2)", "a EVERY 4", "every 2/5; 4/1 -1..3 needs 2; x.");
  check("*", "spectrum(a, 2, 2)", "every 1/5; 2/1 0..1 needs 0; x; x.");
}

TEST_CASE("the verifier catches a tail that is too short, and the host text that is no expression") {
  const Extending box;
  const std::string query = "SELECT * STREAM q FROM a # b";
  const Outcome hasty = box.compile(query, box.extender("no tails", "after: computeStartupLatency"));
  CHECK(hasty.code == 1);
  CHECK_CONTAINS(hasty.err, "pass 'extender'");
  CHECK_CONTAINS(hasty.err, "the tail 0 is too short: it takes 1 to wait for the records of 'b'");
  CHECK_CONTAINS(box.compile(query, box.extender("nonsense", "after: topologicalSort")).err,
                 "failed: it gave '1 +' as an expression");
}

TEST_CASE("a macro needs no function, and its pass is required by a query that calls it") {
  const Extending box;
  const std::string macros = loading("macros");
  CHECK(box.records("SELECT x - LAG(q[0] : 6), db(1000 * x, x) STREAM q FROM a", macros) == "6,63,60 7,126,60 ");
  CHECK(box.records("SELECT lag(x + $ : 7) STREAM g[2] FROM a\nSELECT * STREAM q FROM g[1] + b", macros) == "7,2,1 ");
  CHECK(box.records("SELECT lag(q[_] : 7) STREAM q FROM (a>0) + b", macros) == "7,1,1 ");
  CHECK_CONTAINS(box.compile("SELECT db(x) STREAM q FROM a", macros).err, "calls 'db', which takes 2 arguments, not 1");
  CHECK_CONTAINS(box.compile("SELECT lag(x) STREAM q FROM a", macros).err, "needs a number of records");

  const std::string off = macros + " --disable expandMacros";
  CHECK(box.compile("SELECT x STREAM q FROM a", off).code == 0);
  CHECK_CONTAINS(box.compile("SELECT db(x, 1) STREAM q FROM a", off).err, "so that pass cannot be off");
}

TEST_CASE("a macro in the body of a definition is checked once its arguments are in") {
  const Extending box;
  const std::string macros = loading("macros");
  const std::string change = "DEFINE change(v, n) = v - lag(v : n)\n";
  CHECK(box.records(change + "SELECT change(x, 6) STREAM q FROM a", macros) == "6,63 7,126 ");
  CHECK_CONTAINS(box.compile(change + "SELECT change(x, 1s) STREAM q FROM a", macros).err, "instead of a duration");

  const std::string off = macros + " --disable expandMacros";
  CHECK(box.compile(change + "SELECT x STREAM q FROM a", off).code == 0);
  CHECK_CONTAINS(box.compile(change + "SELECT change(x, 1) STREAM q FROM a", off).err, "so that pass cannot be off");
}

TEST_CASE("an error in what a macro made points at the user's text") {
  const Extending box;
  const Outcome misspelt = box.compile("SELECT lag(z : 1) STREAM q FROM a", loading("macros"));
  CHECK_CONTAINS(misspelt.err, "q.rql:1:12: error: Stream 'q' refers to 'z'");
  CHECK(!contains(misspelt.err, "STREAM_"));
  const Outcome mistyped = box.compile("SELECT db(x, 'one') STREAM q FROM a", loading("macros"));
  CHECK_CONTAINS(mistyped.err, "q.rql:1:8: error: Stream 'q'");
  CHECK_CONTAINS(mistyped.err, "this arises in what pass 'expandMacros' made of the call of 'db'");
}

TEST_CASE("attributes from WITH are typed, followed through FROM, and warned of if no pass knows them") {
  const Extending box;
  const std::string meter =
      "DECLARE v FLOAT WITH (site.unit = 'V'), i FLOAT WITH (site.unit = 'A') STREAM m, 1 FILE 'm'\n";
  const Outcome sound = box.compile(meter + "SELECT v + 2 * v, v * i STREAM q FROM m", loading("units"));
  CHECK(sound.code == 0);
  CHECK(sound.err == "");
  CHECK_CONTAINS(box.compile(meter + "SELECT * STREAM p FROM a + (m>1)\nSELECT AVG(p[1] : 2) - p[2] STREAM q FROM p",
                             loading("units"))
                     .err,
                 "q.rql:3:22: error: the units 'V' and 'A' do not agree");
  CHECK_CONTAINS(box.compile("SELECT x WITH (site.unit = 5) STREAM q FROM a", loading("units")).err,
                 "the attribute 'site.unit' must be a string in quotes, not 5");

  const Outcome typo = box.compile("SELECT x WITH (site.unti = 'V') STREAM q FROM a", loading("units"));
  CHECK(typo.code == 0);
  CHECK_CONTAINS(typo.err, "warning: no loaded pass knows the attribute 'site.unti'");
  CHECK_CONTAINS(typo.err, "did you mean 'site.unit'?");
  CHECK_CONTAINS(box.compile(meter, "--stop-after topologicalSort").err, "knows the attribute 'site.unit'");
}

TEST_CASE("a pass of release 1.1 acts on any plan that keeps to its vocabulary") {
  const Extending box;
  const Outcome outcome = box.compile("SELECT * STREAM q FROM (a>1)>2\nSELECT cumsum(mean(x)) STREAM n FROM a EVERY 2",
                                      "--plugin " + released("merge_shifts"));
  CHECK_CONTAINS(outcome.out, "TIMEMOVE(3)");
  CHECK(outcome.err == "");
}

TEST_CASE("a pass cannot change a plan whose vocabulary is newer than its level") {
  const Extending box;
  const std::string asks = "SELECT answer(x) STREAM q FROM a\n";
  const Outcome old_plan = box.compile(asks, loading("kit"));
  CHECK_CONTAINS(old_plan.out, "VAL(42)");
  CHECK(old_plan.err == "");

  for (const char* newer : {"SELECT x STREAM n FROM a EVERY 2", "SELECT cumsum(x) STREAM n FROM a"}) {
    const Outcome new_plan = box.compile(asks + newer, loading("kit"));
    CHECK(new_plan.out == box.compile(asks + newer, loading("kit") + " --disable inlineAnswers").out);
    CHECK_CONTAINS(new_plan.err, "warning: pass 'inlineAnswers'");
    CHECK_CONTAINS(new_plan.err, "its rewrites are dropped");
  }

  const std::string newer = "SELECT cumsum(x) STREAM n FROM a";
  CHECK(box.compile(newer, loading("kit")).err == "");
  box.write("required.yaml",
            fmt::format("extends: default\ninsert: [{{library: {}, required: true}}]\n", plugin("kit")));
  CHECK_CONTAINS(box.compile(asks + newer, "--pipeline required.yaml").err, "but it is required");
  CHECK_CONTAINS(box.compile(newer + "\nRULE r ON n WHEN n[0] > 1 DO DUMP 0 TO 1", loading("kit")).err, "no rules");
}
