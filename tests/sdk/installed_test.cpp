// The SDK as an author meets it: installed, moved elsewhere, and used with no sight of the source tree.
#include <fmt/core.h>

#include "tests/support/sandbox.hpp"

namespace rql::test {
namespace {

/// Installing and building are slow, so the cases share one prefix.
const Sandbox& installation() {
  static const Sandbox box;
  if (!box.exists("moved prefix")) {
    box.output("cmake --install " + build_path() + " --prefix first && mv first 'moved prefix'");
    box.output("cp -r " + source_path("examples/plugins") + " examples");
  }
  return box;
}

const std::string with_prefix = R"(set -e; PATH="$PWD/moved prefix/bin:$PATH"; )";
// Unoptimised, plugins compile in half the time.
const std::string build = "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=None >&2; cmake --build build >&2; ";

std::string in_examples(const std::string& command) {
  const Sandbox& box = installation();
  if (!box.exists("examples/build")) box.output(with_prefix + "cd examples; " + build);
  return with_prefix + "cd examples; " + command;
}

TEST_CASE("an installation has every scaffold, and those with awkward names build and pass their own tests") {
  // The tests templates/KIND build each kind, so here it is enough that they are written.
  installation().output(
      "for kind in column-pass function recurrence operator source writer; do "
      "'moved prefix/bin/rql' new $kind sample_${kind#*-}; test -f sample_${kind#*-}/CMakeLists.txt; done");
  // CMake reserves the name `test`, a bundled function gives way to `median`, and the prefix is not on the PATH.
  for (const std::string kind_and_name : {"pass test", "aggregate median"})
    CHECK_CONTAINS(
        installation().output(fmt::format("set -e; 'moved prefix/bin/rql' new {}; cd \"$_\"; {}"
                                          "grep -q 'rql_DIR.*moved prefix' build/CMakeCache.txt; "
                                          "ctest --test-dir build --no-tests=error --output-on-failure >&2; ls build",
                                          kind_and_name, build)),
        "lib" + kind_and_name.substr(kind_and_name.find(' ') + 1) + ".so");
}

TEST_CASE("the rate budget refuses or warns, as its options say") {
  const Sandbox& box = installation();
  box.write("examples/fast.rql", "DECLARE x INTEGER STREAM mic, 1/8000 FILE 'mic.dat'\n"
                                 "SELECT * STREAM slow FROM mic - 1/1000\n"
                                 "SELECT x * 2 STREAM loud FROM mic\n");
  const Outcome refused = box.run(in_examples("rql compile fast.rql --plugin build/librate_budget.so"));
  CHECK(refused.code == 1);
  CHECK_CONTAINS(refused.err, "fast.rql:3:21: error: stream 'loud' runs at 8000 Hz, over the budget of 1000 Hz");
  CHECK_FALSE(contains(refused.err, "'slow'"));

  box.write("examples/lenient.yaml",
            "extends: default\n"
            "insert: [{library: build/librate_budget.so, options: {max_hz: 50, fatal: no}}]\n");
  const Outcome warned = box.run(in_examples("rql compile fast.rql --pipeline lenient.yaml"));
  CHECK(warned.code == 0);
  CHECK_CONTAINS(warned.err, "warning: stream 'slow' runs at 1000 Hz, over the budget of 50 Hz");
}

TEST_CASE("both deployments change the plan, and no value") {
  const Sandbox& box = installation();
  const std::string edge = box.output(in_examples("rql compile sensor.rql --pipeline edge.yaml"));
  CHECK_CONTAINS(edge, "STREAM_TIMEMOVE(3)");
  CHECK_FALSE(contains(edge, "STREAM_TIMEMOVE(1)"));
  CHECK_CONTAINS(edge, "PUSH_VAL(20)");
  const std::string audited = box.output(in_examples("rql compile sensor.rql --pipeline audited.yaml"));
  CHECK_CONTAINS(audited, "STREAM_TIMEMOVE(1)");
  CHECK_CONTAINS(audited, "PUSH_VAL(10)");
  CHECK_FALSE(contains(audited, "PUSH_VAL(20)"));

  const auto values = [&](const std::string& manifest) {
    return box.output(in_examples("rql verify sensor.rql --pipeline " + manifest +
                                  " >&2; rql run sensor.rql --print change --format csv --pipeline " + manifest));
  };
  CHECK(values("edge.yaml") == "index,change_0\n3,60\n4,80\n5,50\n");
  CHECK(values("audited.yaml") == values("edge.yaml"));
}

TEST_CASE("plugins from another compiler, or with the old string ABI, run in this host") {
  const Sandbox& box = installation();
  box.write("examples/both.cpp",
            "#include \"rate_budget.cpp\"\n#include <rql/function.hpp>\n"
            "RQL_FUNCTION(quoted, [](std::string_view s) { return '<' + std::string(s) + '>'; })\n");
  box.write("examples/words.txt", "short\nlonger_than_sixteen_bytes\n");
  box.write("examples/words.rql", "DECLARE w STRING[40] STREAM words, 1/2000 FILE 'words.txt'\n"
                                  "SELECT quoted(w) AS q STREAM out FROM words\n");
  box.write("examples/both.yaml", "extends: default\nfunctions: [library: both.so]\n"
                                  "insert: [{library: both.so, options: {fatal: false}}]\n");
  for (const std::string compiler : {"clang++-19", "g++ -D_GLIBCXX_USE_CXX11_ABI=0"}) {
    INFO(compiler);
    box.output(in_examples(compiler + " -std=c++20 -shared -fPIC -Wall -Wextra -Werror -I '../moved prefix/include' "
                                      "both.cpp -o both.so"));
    CHECK(box.output(in_examples("nm -DC both.so | grep -c ' u .*rql' || true")) == "0\n");
    const Outcome outcome = box.run(in_examples("rql run words.rql --pipeline both.yaml --print out --format csv"));
    CHECK(outcome.out == "index,q\n0,<short>\n1,<longer_than_sixteen_bytes>\n");
    CHECK_CONTAINS(outcome.err, "stream 'out' runs at 2000 Hz");
  }
}

} // namespace
} // namespace rql::test
