// `rql verify` when it is given cases to start from, tolerances to hold passes to, and the laws of functions.
#include <fmt/core.h>

#include "tests/check/support.hpp"

namespace rql::test {
namespace {

std::string loading(const std::string& name) { return " --plugin " + build_path("tests/check/lib" + name + ".so"); }

struct Aiming : Workbench {
  /// The options that turn on just this one of the wrong passes.
  std::string only(const std::string& pass) const {
    write("m.yaml",
          fmt::format("extends: default\ninsert: [{{library: {}, switch: WRONG}}]\noptimisations: {{WRONG: off}}",
                      build_path("tests/check/libwrong_passes.so")));
    return " --pipeline m.yaml --enable " + pass;
  }

  /// A case that the pass acts on, and gets right.
  void write_case(const std::string& list, const std::string& from = "a") const {
    write("my.cases", fmt::format("DECLARE n INTEGER, m INTEGER, x DOUBLE STREAM a, 1/10\n"
                                  "== it acts\nSELECT {} STREAM b FROM {}\nlacks: nothing\n",
                                  list, from));
  }
};

TEST_CASE_FIXTURE(Aiming, "the test of a new project finds each of thirteen plausible wrong passes") {
  struct Wrong {
    const char* pass;
    const char* list;
    const char* from = "a";
  };
  for (const auto& [pass, list, from] : {Wrong{"times_zero", "n * 0"},
                                         {"divide_by_itself", "n / n"},
                                         {"divide_by_shifting", "Abs(n) / 16"},
                                         {"negate_comparison", "NOT (n < m)"},
                                         {"merge_divisions", "n / 2 / 4"},
                                         {"respell_sums", "sum(x : 4)"},
                                         {"count_by_width", "count(null2zero(x) : 3)"},
                                         {"distribute_null2zero", "null2zero(n + n)"},
                                         {"merge_equal_shifts", "n", "(a>2)>2"},
                                         {"share_filters", "ema(x, 0.5) + ema(x, 0.5)"},
                                         {"root_of_square", "Sqrt(to_double(n) * to_double(n))"},
                                         {"drop_round_trip", "to_integer(to_float(n / 1000))"},
                                         {"subtract_negation", "n - -(m / 2)"}}) {
    write_case(list, from);
    const std::string said = failure("rql verify --random 3000 --from my.cases --keep kept" + only(pass));
    CHECK_CONTAINS(said, fmt::format("DIFFERS  {}: ", pass));
    CHECK_CONTAINS(failure(said.substr(std::min(said.find("cd kept"), said.size()))), "DIFFERS");
  }
}

TEST_CASE_FIXTURE(Aiming, "plans grow from the patterns that a pass looks for") {
  for (const std::string pass : {"cancel_by_pattern", "divide_by_width"})
    CHECK_CONTAINS(failure("rql verify --random 40" + only(pass)), "DIFFERS  " + pass);
}

TEST_CASE_FIXTURE(Aiming, "a column pass is tried as any other is") {
  write("a.txt", "1 5 9");
  write("q.rql", "DECLARE x DOUBLE STREAM a, 1 FILE 'a.txt' SELECT x - 2 STREAM q FROM a");
  for (const std::string input : {"q.rql", "--from q.rql"})
    CHECK_CONTAINS(failure("rql verify " + input + only("swap_columns")), "DIFFERS  swap_columns: ");
}

TEST_CASE_FIXTURE(Aiming, "random plans have wide columns and constant sources") {
  for (const std::string pass : {"from_first_slot", "drop_first_tap"})
    CHECK_CONTAINS(failure("rql verify --random 1000" + only(pass)), "DIFFERS  " + pass);
}

TEST_CASE_FIXTURE(Aiming, "a pass that never acted fails a strict search") {
  write_case("n + 1");
  const std::string command = "rql verify --random 1 --from my.cases" + only("share_filters");
  CHECK(run(command).code == 0);
  CHECK_CONTAINS(failure(command + " --Werror"), "error: 'share_filters' was never triggered");
  CHECK_CONTAINS(output("rql verify --seconds 1us"), "no optional pass");
}

TEST_CASE_FIXTURE(Aiming, "an inexact pass is held to its tolerance, and to the same NULLs") {
  write("a.txt", "1 5 NULL 10 7");
  write("q.rql", "DECLARE x DOUBLE STREAM a, 1 FILE 'a.txt' SELECT x - 1, null2zero(x), x / 3 STREAM q FROM a");
  CHECK_CONTAINS(output("rql verify q.rql" + only("multiply_by_reciprocal")), "inexact  multiply_by_reciprocal: ");
  for (const std::string pass : {"subtract_as_add", "drop_null2zero", "boastful", "boastful_columns"}) {
    CHECK_CONTAINS(failure("rql verify q.rql" + only(pass)), "DIFFERS  " + pass);
    CHECK_CONTAINS(failure("rql verify --from q.rql" + only(pass)), "DIFFERS  " + pass);
  }
}

TEST_CASE_FIXTURE(Aiming, "a plan that magnifies rounding is not held against an inexact pass") {
  write_case("x / 3 - x / 6 * 2, x / 10 = x * 0.1, to_integer(x / 49 * 49)");
  CHECK_CONTAINS(output("rql verify --random 25 --Werror --from my.cases" + only("multiply_by_reciprocal")),
                 "inexact  multiply_by_reciprocal: ");
}

TEST_CASE_FIXTURE(Aiming, "a merge that is not associative and a kernel that reads its NULLs are found") {
  const std::string said = failure("rql verify --random 1" + loading("lawless"));
  CHECK_CONTAINS(said, "WRONG    mean: mean(x : ");
  CHECK_CONTAINS(said, "must be associative");
  CHECK_CONTAINS(said, "WRONG    total: ");
  CHECK(run("rql verify --random 1" + loading("correlation") + loading("slew")).code == 0);
}

TEST_CASE_FIXTURE(Aiming, "a site's function does not capture the bundled one that a pass names") {
  write("a.txt", "-1 -2 -6");
  write("q.rql", "DECLARE x DOUBLE STREAM a, 1 FILE 'a.txt' SELECT AVG(x : 3), mean(x : 3) = -3 STREAM q FROM a");
  const std::string options = loading("fast_means") + loading("lawless");
  CHECK_CONTAINS(output("rql compile q.rql" + options), "rql.mean");
  CHECK(output("rql run q.rql --print q --format csv" + options) == "index,q_0,q_1\n2,-3,0\n");
}

} // namespace
} // namespace rql::test
