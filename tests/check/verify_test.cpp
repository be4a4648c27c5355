// `rql verify`, on a query's own data and at random.
#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "apps/verify/comparison.hpp"
#include "apps/verify/random/repertoire.hpp"
#include "core/pipeline/compile.hpp"
#include "tests/check/support.hpp"

namespace rql::test {
namespace {

struct Verifying : Workbench {
  Verifying() {
    write("a.txt", "1 5 9 13 NULL");
    write("q.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'a.txt'\n"
                   "SELECT x * x, to_float(x) / 3.0 STREAM b FROM a\n"
                   "RULE r ON b WHEN b[0] > 0 DO DUMP -5 TO 1\n");
  }

  /// The options that load one or two of the unruly functions, and nothing else of that plugin.
  std::string with_functions(const std::string& removed) const {
    write("m.yaml", "extends: all.yaml\nremove: [" + removed + "]");
    write("all.yaml", "extends: default\nfunctions: [{library: " + unruly + "}]");
    return " --pipeline " + path("m.yaml");
  }
};

TEST_CASE_FIXTURE(Verifying,
                  "random plans expose each plausible wrong pass in a few lines, which plain verify confirms") {
  for (const std::string fault : {"fold_times_zero", "subtract_self", "regroup_sums", "cancel_factor",
                                  "multiply_by_reciprocal", "root_of_square", "drop_added_zero", "negate_comparison",
                                  "share_windows", "swap_join", "fold_constant_recurrence", "shorten_dumps"}) {
    INFO(fault);
    const std::string options = planting(fault);
    CHECK_CONTAINS(failure(fmt::format("rql verify --random 8000 --keep {}{}", fault, options)),
                   "DIFFERS  plantFault: ");
    CHECK(std::ranges::count(read(fault + "/query.rql"), '\n') < 5);
    CHECK(std::stoi(output("cat " + fault + "/* | wc -c")) < 400);
    const std::string again = failure(fmt::format("cd {} && rql verify query.rql{}", fault, options));
    CHECK_CONTAINS(again, "DIFFERS  plantFault: ");
    CHECK(again.find("DIFFERS") == again.rfind("DIFFERS"));
  }
}

TEST_CASE_FIXTURE(Verifying, "the bundled passes survive random plans, of which none is dropped and many are changed") {
  const Outcome outcome = run("rql verify --random 300 --seed 7");
  CHECK(outcome.code == 0);
  CHECK(outcome.err.empty());
  CHECK_CONTAINS(outcome.out, "changed  simplifyFieldExpressions: ");
  CHECK(output("rql verify --random 10 --seed 3") == output("rql verify --random 10 --seed 3"));
  CHECK(output("ls") == "a.txt\nq.rql\n");
}

TEST_CASE("random plans have a family of calls for each fact that passes act on") {
  const pipeline::Deployment deployment;
  const check::Repertoire repertoire(deployment);
  check::Dice dice(1);
  std::set<std::string> members;
  for (int draw = 0; draw < 200; ++draw)
    for (const host::Function* function : repertoire.family(dice).functions) members.insert(function->name);
  for (const char* name : {"bandpass", "fir", "bandpower", "quantile"}) CHECK_MESSAGE(members.contains(name), name);
}

TEST_CASE_FIXTURE(Verifying, "a folder that is given as a plugin gets advice") {
  CHECK_CONTAINS(failure("mkdir mine; rql plugins --plugin mine"), "as in 'mine/build/libmine.so'");
}

TEST_CASE_FIXTURE(Verifying, "a pass that never acts, one that refuses plans and one that breaks them are told apart") {
  CHECK_CONTAINS(run("rql verify --random 5" + planting("tag_fields")).err,
                 "warning: 'plantFault' was never triggered");
  CHECK_CONTAINS(output("rql verify --random 30" + planting("refuse_interleaves")), "0 of 30 plans, and refused ");
  const std::string broken = failure("rql verify --random 1000" + planting("drop_conversions"));
  CHECK_CONTAINS(broken, "FAILS    plantFault");
  CHECK_CONTAINS(broken, "broke the plan");
}

TEST_CASE_FIXTURE(Verifying, "with a query only the data varies, and the kept query reads the new data") {
  write("mine.rql", "LET K = 1\n"
                    "DECLARE x INTEGER, v FLOAT[2] STREAM a, 10ms FILE 'absent.csv' WITH (skip = 1, site.unit = 'V')\n"
                    "SELECT x * ?K STREAM b FROM a // as written\n");
  const std::string options = " --set K=0" + planting("fold_times_zero");
  const std::string said = failure("rql verify mine.rql --random 50 --keep kept" + options);
  CHECK(read("kept/query.rql") == "LET K = 1\n"
                                  "DECLARE x INTEGER, v FLOAT[2] STREAM a, 1/100 FILE 'a.txt' WITH (site.unit = 'V')\n"
                                  "SELECT x * ?K STREAM b FROM a // as written\n");
  CHECK(read("kept/a.txt").starts_with("NULL "));
  CHECK_CONTAINS(failure(said.substr(said.find("cd kept"))), "DIFFERS  plantFault: stream 'b', record 0");
  CHECK_CONTAINS(failure("cd kept; rql verify query.rql --random 50 --keep ." + options), "would replace");
  CHECK_CONTAINS(output("rql verify mine.rql --random 3"), "of 3 data sets");
}

TEST_CASE_FIXTURE(Verifying, "storage clauses and rule actions are compared, and a required pass is skipped") {
  CHECK_CONTAINS(failure("rql verify q.rql" + planting("make_volatile")),
                 "DIFFERS  plantFault: stream 'b', the storage: MEMORY (volatile) with it, DEFAULT without");
  CHECK_CONTAINS(failure("rql verify q.rql" + planting("shorten_dumps")), "the action of rule 'r'");
  const std::string required = planting("make_volatile", "properties/libfaulty_pass.so", "required: true");
  CHECK_FALSE(contains(output("rql verify q.rql" + required), "plantFault"));
}

TEST_CASE_FIXTURE(Verifying, "a pass that only prepares another's mistake is not blamed") {
  const std::string said = failure("rql verify q.rql" + planting("square_is_double"));
  CHECK_CONTAINS(said, "cleared  simplifyFieldExpressions");
  CHECK_CONTAINS(said, "DIFFERS  plantFault: stream 'b', record 0, field 'b_0': 2 with it, 1 without");
  CHECK(said.find("DIFFERS") == said.rfind("DIFFERS"));
  CHECK_CONTAINS(failure("rql verify q.rql" + planting("count_compilations")), "UNSTEADY plantFault");
}

TEST_CASE_FIXTURE(Verifying, "an inexact pass gets its largest difference, but may change nothing but values") {
  const std::string library = "check/libinexact_pass.so";
  CHECK_CONTAINS(output("rql verify q.rql" + planting("multiply_by_reciprocal", library)),
                 "inexact  plantFault: 1 value changed; the largest difference is 1.19e-07");
  CHECK_CONTAINS(output("rql verify q.rql --random 5" + planting("multiply_by_reciprocal", library)),
                 "the largest difference is");
  CHECK_CONTAINS(failure("rql verify q.rql" + planting("make_volatile", library)), "DIFFERS  plantFault");
}

TEST_CASE_FIXTURE(Verifying, "a function that keeps a static, or depends on its batch, is named and no pass is") {
  for (const auto& [function, symptom] :
       {std::pair{"counter", "two equal runs differ"}, {"batchwise", "in other batches"}}) {
    write("f.rql", fmt::format("DECLARE x INTEGER STREAM a, 1 FILE 'a.txt'\n"
                               "SELECT wayward(x), steady({}(x)) + 2 * 3 STREAM b FROM a\n",
                               function));
    const std::string said = failure("rql verify f.rql --plugin " + unruly);
    CHECK_CONTAINS(said, fmt::format("UNSTEADY {}: ", function));
    CHECK_CONTAINS(said, symptom);
    CHECK_FALSE(contains(said, "DIFFERS"));
  }
  write("f.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT counter(2) * x STREAM b FROM a\n");
  CHECK_CONTAINS(failure("rql verify f.rql --plugin " + unruly), "UNSTEADY counter: ");
  CHECK_CONTAINS(failure("rql verify --random 100 --keep kept" + with_functions("counter")), "UNSTEADY batchwise: ");
  CHECK_CONTAINS(failure("cd kept; rql verify query.rql" + with_functions("counter")), "UNSTEADY batchwise: ");
  CHECK_CONTAINS(output("rql verify --random 15" + with_functions("counter, batchwise")), "called   steady: in ");
}

TEST_CASE_FIXTURE(Verifying, "verify refuses what makes no sense") {
  for (const std::string arguments :
       {"", "--random 0", "q.rql --seed 1", "--random 1 --duration 1", "--random 1 --set A=1"})
    CHECK_MESSAGE(run("rql verify " + arguments).code == 2, arguments);
  CHECK_CONTAINS(failure("rql compile q.rql --format json | rql verify -"), "a saved plan cannot be verified");
}

TEST_CASE_FIXTURE(Sandbox, "comparing two runs finds their first difference") {
  output("seq 0 200000 >a.txt");
  const pipeline::Deployment deployment;
  const auto difference = [&](std::string_view first, std::string_view second) {
    const Report ignore = [](const Diagnostic&) {};
    const auto compiled = [&](std::string_view rest) {
      return pipeline::compile(
          deployment, {"q.rql", fmt::format("DECLARE v INTEGER STREAM a, 1 FILE '{}'\nSELECT {}", path("a.txt"), rest)},
          ignore);
    };
    const auto found =
        check::compare_runs(compiled(first), compiled(second), deployment, {}, {.threads = 2}, ignore).difference;
    return found ? fmt::format("{}: {}: {} | {}", found->stream, found->subject, found->first, found->second) : "none";
  };
  CHECK(difference("v*2 STREAM x FROM a", "v+v STREAM x FROM a") == "none");
  CHECK(difference("v STREAM x FROM a", "v+v/150000 STREAM x FROM a") ==
        "x: record 150000, field 'x_0': 150000 | 150001");
  CHECK(difference("0 STREAM x FROM a", "0/(v-9) STREAM x FROM a") == "x: record 9, field 'x_0': 0 | NULL");
  CHECK(difference("v STREAM x FROM a", "v STREAM x FROM a>1") == "x: the first record's index: 0 | 1");
  CHECK(difference("v STREAM x FROM a RULE r ON x WHEN x[0] > 5 DO DUMP 0 TO 1",
                   "v STREAM x FROM a RULE r ON x WHEN x[0] >= 5 DO DUMP 0 TO 1") ==
        "x: record 5, rule 'r': does not fire | fires");
}

} // namespace
} // namespace rql::test
