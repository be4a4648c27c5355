// Patterns, among streams and among columns, through a pass that applies the rule which its manifest gives.
#include <fmt/core.h>

#include "tests/pipeline/support.hpp"

namespace rql::test {
namespace {

enum class Stage { parsed, typed, columns };

struct Rewriting : Sandbox {
  Rewriting() { write("a.txt", "8 8 8\n3 3 3\n-5 -5 -5\n1 1 1\n"); }

  std::string under(const std::string& rule, Stage stage, const std::string& list) const {
    const bool has_columns = stage == Stage::columns;
    write("m.yaml", fmt::format("extends: default\ninsert: [{{library: {}, {}, options: {{act: \"{}\"}}}}]",
                                plugin(has_columns ? "column_saboteur" : "extender"),
                                has_columns             ? "after: foldConstants"
                                : stage == Stage::typed ? "before: simplifyFieldExpressions"
                                                        : "after: expandStreamGenerators",
                                rule));
    write("q.rql", "DECLARE i INTEGER, f FLOAT, d DOUBLE STREAM a, 1/10 FILE 'a.txt'\nSELECT " + list +
                       " STREAM q FROM a VOLATILE");
    return " q.rql --pipeline m.yaml";
  }

  /// The records of the rewritten list, each ending in a semicolon.
  std::string records(const std::string& rule, Stage stage, const std::string& list) const {
    INFO(rule, " at stage ", static_cast<int>(stage));
    return output("rql run" + under(rule, stage, list) +
                  " --print q --format csv | sed 1d | cut -d, -f2- | tr '\\n' ';'");
  }

  void check_levels(const std::string& rule, const std::string& list, const std::string& expected) const {
    for (const Stage stage : {Stage::typed, Stage::columns}) {
      INFO(rule, " at stage ", static_cast<int>(stage));
      CHECK(records(rule, stage, list).substr(0, expected.size()) == expected);
    }
  }

  std::string refusal(const std::string& rule, Stage stage = Stage::typed) const {
    const Outcome outcome = run("rql explain" + under(rule, stage, "d / 2.0"));
    CHECK(outcome.code == 1);
    return outcome.err;
  }
};

// Most rules here are wrong on purpose, so that the values show what matched.

TEST_CASE_FIXTURE(Rewriting, "a literal matches a constant that means the same in its place") {
  check_levels("x / 2.0 => x * 10.0", "i / 2, i / 2.0, f / 2, f / 2.0, d / 2, d / 2.0, d / 4.0, 2.0 / d",
               "4,80,80,80,80,80,2,0.25;");
  check_levels("x / 2 => x * 10", "i / 2, i / 2.0, f / 2.0, d / 2.0", "80,4,80,80;");
  check_levels("x * 0.1 => x + 0.1", "f * 0.1, d * 0.1", "8.1,8.1;");
  check_levels("x + 0.0 => x + 1", "d + 0.0, d + -0.0", "9,8;");
  CHECK(records("x / 2.0 => x * 10.0", Stage::parsed, "i / 2, d / 2.0").starts_with("4,80;"));
}

TEST_CASE_FIXTURE(Rewriting, "a repeated name matches equal expressions, and a lone number keeps the type") {
  check_levels("x - x => 7", "(d + i) - (d + i), (d + i) - (i + d), (f - f) / 2, (i - i) / 2", "7,0,3.5,3;");
}

TEST_CASE_FIXTURE(Rewriting, "a pass may rewrite while it loops, and outer nodes are seen as that leaves them") {
  check_levels("x * 1 => x", "d * 1 * 1 * 1 + 1", "9;");
  check_levels("-(-x) => x + 1", "-(-(-(-d))), -(-(-d))", "10,-9;");
  check_levels("x + y => y + x + x", "d + 1", "17;");
  check_levels("x / c => x * r", "d / 10, f / 4, d / i", "0.8,2,1;");
}

TEST_CASE_FIXTURE(Rewriting, "calls match in every form, with names for their settings and widths") {
  check_levels("abs(ABS(x)) => rql.Sqrt(x + 1)", "Abs(Abs(d)), Abs(d)", "3,8;");
  check_levels("ema(x, 0.5) => cumsum(x * 2)", "ema(d, 1/2), ema(d, 0.25)", "16,8;22,6.75;");
  check_levels("ema(x, k) => ema(x, 1) + k", "ema(d, 0.25)", "8.25;3.25;");
  check_levels("mean(x : n) => sum(-x : n) * n", "mean(d : 2), sum(d : 2)", "-22,11;");
  CHECK(records("mean(x : n) => x", Stage::typed, "mean(d : 0 TO 1)").starts_with("5.5;"));
  check_levels("SUMC(x : n) / n => MAX(x : n)", "SUMC(d : 2) / 2, SUMC(d : 2) / 4", "8,2.75;");
  check_levels("time() => index()", "time() + d", "8;4;");
  CHECK(records("mean(x : 2) => sum(x : 2)", Stage::parsed, "mean(d : 2), mean(d : 1)").starts_with("11,3;"));
}

TEST_CASE_FIXTURE(Rewriting, "a width that is a time matches the records that it comes to") {
  check_levels("mean(x : 150ms) => sum(x : 0.3s)", "mean(d : 2), mean(d : 200ms), mean(d : 3)", "6,6,2;");
  CHECK(records("mean(x : 0.2s) => sum(x : 2)", Stage::parsed, "mean(d : 200ms), mean(d : 1)").starts_with("11,3;"));
  CHECK(records("ema(x, k) => sum(x : k)", Stage::typed, "ema(d, 200ms)").starts_with("11;"));
}

TEST_CASE_FIXTURE(Rewriting, "a window from one offset to another has literals, times or names") {
  const std::string list = "mean(d : -1 TO 1), mean(d : 0 TO 1)";
  for (const Stage stage : {Stage::parsed, Stage::typed})
    CHECK(records("mean(x : -n TO n) => sum(x : n TO 250ms)", stage, list).starts_with("-2,5.5;"));
  CHECK(records("mean(x : 0 TO 100ms) => SUMC(x : 0 TO 2)", Stage::typed, list).starts_with("5.5,6;"));
}

TEST_CASE_FIXTURE(Rewriting, "an index matches a slot, and ACROSS the slots of a record") {
  write("a.txt", "1 2 6\n");
  for (const Stage stage : {Stage::parsed, Stage::typed}) {
    CHECK(records("s[k] * 2 => s[k + 1]", stage, "a[0] * 2, a[1] * 2, (a[1] + 1) * 2") == "2,6,6;");
    CHECK(records("s[0] - s[2] => s[1]", stage, "a[0] - a[2], a[1] - a[2]") == "2,-4;");
    CHECK(records("mean(ACROSS x) => sum(ACROSS x) + count(ACROSS x)", stage, "mean(ACROSS a[_] * 2), mean(d : 1)") ==
          "21,6;");
    CHECK(records("sum(ACROSS s[_]) => maximum(ACROSS s[_]) + s[1]", stage, "sum(ACROSS a[_]), sum(ACROSS -a[_])") ==
          "8,-9;");
    CHECK(records("argmin(ACROSS x) => argmax(ACROSS x) + sum(ACROSS axis() * x)", stage, "argmin(ACROSS a[_])") ==
          "16;");
  }
  const auto message = [&](const std::string& rule) {
    return run("rql compile" + under(rule, Stage::typed, "mean(ACROSS a[_])")).err;
  };
  CHECK_CONTAINS(message("mean(ACROSS x) => x"), "must stay within an ACROSS");
  CHECK_CONTAINS(message("mean(ACROSS x) => argmax(ACROSS x)"), "needs the axis of the slots");
}

TEST_CASE_FIXTURE(Rewriting, "among columns, a rewrite keeps the type and leaves no column behind") {
  const std::string options = under("Abs(x) * 0.0 => Abs(2)", Stage::columns, "Abs(Sqrt(d)) * 0.0, d");
  CHECK(!contains(output("rql explain --disable dropUnusedColumns" + options + " | grep %"), "= Sqrt("));
  CHECK(records("x * 1.0 => x", Stage::columns, "i * 1.0 / 16").starts_with("0.5;"));
}

TEST_CASE_FIXTURE(Rewriting, "among columns, finite is written as the listing has it") {
  CHECK(records("x * y => finite(x * y)", Stage::columns, "d * 1e308, d * 2").starts_with(",16;"));
}

TEST_CASE_FIXTURE(Rewriting, "a rewritten plan has the listing of the query that says the same") {
  const auto listing = [&](const std::string& list) {
    const std::string options = under("x / 4.0 => x * 0.25", Stage::typed, list);
    return output("rql compile --stop-after extender --format listing" + options);
  };
  CHECK(listing("d / 4.0") == listing("d * 0.25"));
}

TEST_CASE_FIXTURE(Rewriting, "a long chain is rewritten without copying its operands") {
  // Copies would make 50 million nodes.
  std::string list = "d";
  for (int step = 0; step < 10'000; ++step) list += "-1";
  CHECK(run("rql compile --stop-after extender" + under("x - 1 => x + -1", Stage::typed, list) + " >/dev/null").code ==
        0);
}

TEST_CASE_FIXTURE(Rewriting, "a bad pattern is shown with a caret, and blamed on its pass") {
  const std::string said = refusal("x / * 2 => x");
  CHECK_CONTAINS(said, "<pattern>:1:5: error: pass 'extender' (");
  CHECK_CONTAINS(said, "failed: expected an expression, found '*'\n    1 | x / * 2\n      |     ^\n");
  for (const auto& [rule, message] : std::vector<std::pair<std::string, std::string>>{
           {"x / => x", "found the end of the pattern"},
           {" => x", "a pattern is empty"},
           {"x y => x", "expected an operator or the end of the pattern, found 'y'"},
           {"sqrtt(x) => x", "did you mean 'Sqrt'?"},
           {"Sqrt(x, y) => x", "'Sqrt' does not take 2 arguments"},
           {"Sqrt(x : 3) => x", "'Sqrt' takes no width"},
           {"a.x => a", "takes no field"},
           {"a[k + 1] => a", "an index here must be a number, a name or '_'"},
           {"x / y => y[0]", "must stand for what a[k] or a[_] has matched"},
           {"mean(x : 1/n) => x", "must be a literal or a name"},
           {"Sqrt(ACROSS x) => x", "takes no ACROSS"},
           {"ema(x, 2 * k) => x", "a setting here must be a literal or a name"},
           {"value / 2.0 => valeu", "did you mean 'value'?"},
           {"x / y => mean(x : x)", "the width 'x' must stand for a whole number"},
           {"x / y => x * r", "it asked what 'c' matched"}})
    CHECK_CONTAINS(refusal(rule), message);
  CHECK_CONTAINS(refusal("x / y => cumsum(x)", Stage::columns), "can replace only another such call");
  CHECK_CONTAINS(refusal("a[0] => a", Stage::columns), "among columns there is no index");
}

TEST_CASE_FIXTURE(Rewriting, "a pass may read definitions, and add its own") {
  write("m.yaml",
        fmt::format("extends: default\ninsert: [{{library: {}, before: expandDefinitions, options: {{act: define}}}}]",
                    plugin("extender")));
  write("q.rql", "DEFINE own(x) = Sqrt(x)\nDECLARE i INTEGER[3] STREAM a, 1 FILE 'a.txt'\n"
                 "SELECT sqrt(i[0] + 1.0), own(i[0] + 1.0) STREAM q FROM a VOLATILE");
  const Outcome outcome = run("rql run q.rql --pipeline m.yaml --print q --format csv");
  CHECK_CONTAINS(outcome.err, "it has own");
  CHECK_CONTAINS(outcome.out, "0,300,3\n");
}

} // namespace
} // namespace rql::test
