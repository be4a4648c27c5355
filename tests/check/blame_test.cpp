// A plugin that brings the process down is named, whatever its kind.
#include <fmt/core.h>

#include "tests/check/support.hpp"

namespace rql::test {
namespace {

struct Culprit {
  std::string place;
  std::string name;
  std::string arguments;
};

const Culprit culprits[] = {{"loading", "plugin '", "compile q.rql"},
                            {"pass", "pass 'unrulyPass' (", "compile q.rql"},
                            {"function", "function 'wayward' (", "run q.rql --threads 3"},
                            {"reader", "reader 'unrulyReader' (", "run q.rql --source a=a.unruly"}};

struct Scene : Workbench {
  Scene() {
    write("q.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT wayward(x) STREAM b FROM a\n");
    output("seq 400000 >a.txt; touch a.unruly");
  }

  /// A sanitizer would report the crash as one of ours.
  static std::string command(const Culprit& culprit, const std::string& deed) {
    return fmt::format("ulimit -c 0; ASAN_OPTIONS=handle_segv=0:detect_leaks=0 MISDEED='{} {}' exec rql {} --plugin {}",
                       culprit.place, deed, culprit.arguments, unruly);
  }
};

TEST_CASE_FIXTURE(Scene, "a plugin that crashes, overflows its stack or exits is named") {
  for (const Culprit& culprit : culprits)
    for (const std::string deed : {"crash", "abort", "overflow", "exit", "quit"}) {
      INFO(culprit.place, " ", deed);
      const Outcome outcome = run(command(culprit, deed));
      CHECK(outcome.code != 0);
      CHECK_CONTAINS(outcome.err, "error: " + culprit.name + unruly);
      CHECK_CONTAINS(outcome.err, deed == "exit" || deed == "quit" ? "ended the process" : "crashed");
    }
}

TEST_CASE_FIXTURE(Scene, "such a message can be had as JSON") {
  output("cp " + unruly + R"( 'a"\.so')");
  for (const std::string deed : {"crash", "exit"})
    CHECK(output("ulimit -c 0; ASAN_OPTIONS=handle_segv=0 MISDEED='pass " + deed +
                 R"(' rql compile q.rql --plugin './a"\.so' --diagnostics json 2>message || echo failed >&2; )"
                 R"sh(python3 -c "import json; print(json.load(open('message'))['message'][:28])")sh") ==
          "pass 'unrulyPass' (./a\"\\.so)\n");
}

TEST_CASE_FIXTURE(Scene, "Ctrl-C ends a plugin's endless loop, and names it") {
  for (const Culprit& culprit : culprits) {
    INFO(culprit.place);
    const Outcome outcome = run("rm -f looping; set -m; (" + command(culprit, "loop") +
                                ") & until [ -e looping ]; do sleep 0.02; done; kill -INT $!; wait $!");
    CHECK(outcome.code == 130);
    CHECK_CONTAINS(outcome.err, "error: " + culprit.name + unruly);
  }
}

TEST_CASE_FIXTURE(Scene, "a crash on a random plan shows the plan") {
  CHECK_CONTAINS(run(command({"pass", "", "verify --random 5"}, "exit")).err, "the query was:\nDECLARE ");
}

} // namespace
} // namespace rql::test
