// What the loader refuses, and what it promises to plugins of other ages.
#include <rql/abi/plugin.h>

#include "tests/support/sandbox.hpp"

namespace rql::test {
namespace {

std::string plugin(const std::string& name) { return build_path("tests/sdk/lib" + name + ".so"); }

struct Project : Sandbox {
  Project() {
    write("q.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'a.txt'\n"
                   "DECLARE y INTEGER STREAM b, 1 FILE 'b.txt'\n"
                   "SELECT a[0] * b[0] STREAM one FROM a + b\n"
                   "SELECT a[0] * b[0] STREAM two FROM a + b\n"
                   "RULE high ON one WHEN one[0] > 9 DO DUMP -1 TO 1\n");
  }

  void check_refused(const std::string& library, const std::string& reason) const {
    const Outcome outcome = run("rql compile q.rql --plugin " + library);
    CHECK(outcome.code == 1);
    CHECK(outcome.out.empty());
    CHECK_CONTAINS(outcome.err, "'" + library + "'");
    CHECK_CONTAINS(outcome.err, reason);
  }
};

TEST_CASE_FIXTURE(Project, "a file that is no plugin is refused, with its name and the reason") {
  write("empty.so", "");
  output("mkdir folder.so && mkfifo pipe.so && head -c 4096 " + plugin("tagger") + " >cut.so");
  check_refused("absent.so", "No such file");
  check_refused("folder.so", "it is a folder");
  check_refused("pipe.so", "not a regular file");
  check_refused("empty.so", "no shared library that this machine can load (file too short)");
  check_refused("q.rql", "invalid ELF header");
  check_refused("cut.so", "cut short");
  check_refused(plugin("NO_ENTRY"), "no entry point 'rql_plugin'");
  check_refused(plugin("IMPORTS"), "undefined symbol: provided_by_nobody");
}

TEST_CASE_FIXTURE(Project, "a library is never searched for") {
  check_refused("libm.so.6", "No such file");
  output("cp " + plugin("short_table") + " libhere.so && rql compile q.rql --plugin libhere.so");
}

TEST_CASE_FIXTURE(Project, "a faulty descriptor is refused") {
  check_refused(plugin("NO_DESCRIPTOR"), "gave no descriptor");
  check_refused(plugin("SHORT_DESCRIPTOR"), "its descriptor is too short");
  check_refused(plugin("SHORT_PASS"), "its pass's descriptor is too short");
  check_refused(plugin("EMPTY"), "holds no pass, function or source reader");
  check_refused(plugin("NAMELESS"), "its pass has no name");
  check_refused(plugin("throws_at_start"), "it failed to start: the licence has run out");
  check_refused(plugin("first_table"), "rebuild it");
}

TEST_CASE_FIXTURE(Project, "a plugin that needs a newer host is refused, with both versions") {
  check_refused(plugin("NEWER_TABLE"), "needs table version 1000, and this release of rql has table version " +
                                           std::to_string(RQL_TABLE_VERSION));
  check_refused(plugin("NEWER_VOCABULARY"),
                "needs vocabulary level 1000, and this release of rql has vocabulary level " +
                    std::to_string(RQL_VOCABULARY_LEVEL));
}

TEST_CASE_FIXTURE(Project, "a plugin built against a shorter table runs") {
  CHECK_CONTAINS(output("rql compile q.rql"), "RULE high");
  CHECK_FALSE(contains(output("rql compile q.rql --plugin " + plugin("short_table")), "RULE"));
}

TEST_CASE_FIXTURE(Project, "passes keep an attribute that they do not know, and respect its role") {
  const auto with_tags = [this](const std::string& semantic) {
    write("m.yaml",
          "extends: default\ninsert: [{library: " + plugin("tagger") + ", options: {semantic: " + semantic + "}}]");
    output("rql compile q.rql --pipeline m.yaml --stop-after tagger >p.json");
    return output("rql compile p.json --pipeline m.yaml --start-after tagger --format json");
  };
  const std::string meaningful = with_tags("true");
  CHECK_CONTAINS(meaningful, R"("site.tag":"one")");
  CHECK_CONTAINS(meaningful, R"("site.tag":"two")");
  CHECK_FALSE(contains(meaningful, "STREAM_SELECT_one"));
  const std::string annotated = with_tags("false");
  CHECK_CONTAINS(annotated, R"("site.tag":"one")");
  CHECK_CONTAINS(annotated, "STREAM_SELECT_one");
}

TEST_CASE_FIXTURE(Project, "a bundled plugin exports one symbol and imports none of ours") {
  const std::string libraries = build_path("lib/rql") + "/*/*.so";
  CHECK(output("nm -D --defined-only --format=just-symbols " + libraries + " | sort -u") == "rql_plugin\n");
  CHECK(output("nm -DC --undefined-only --format=just-symbols " + libraries + " | grep -ci rql || true") == "0\n");
}

} // namespace
} // namespace rql::test
