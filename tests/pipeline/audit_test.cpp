// What makes a deployment auditable: required passes, pinned libraries, versions, and overlays that change little.
#include <fmt/core.h>

#include "tests/pipeline/support.hpp"

namespace rql::test {
namespace {

struct Site : Project {
  Site() {
    output("mkdir site && cp " + plugin("echo_options") + " site/libecho.so");
    write("site/base.yaml", "extends: default\n"
                            "insert: [{library: libecho.so, options: {count: 3, gain: 2, table: a.txt}}]\n");
  }

  /// Prints a Python expression of `p`, which maps "KIND NAME" to the plugin's row in the JSON list.
  std::string ask(const std::string& options, const std::string& expression) const {
    write("ask.py", "import json, sys\np = {r['kind'] + ' ' + r['name']: r for r in json.load(sys.stdin)}\n"
                    "print(" +
                        expression + ")\n");
    return output("set -o pipefail; rql plugins --format json " + options + " | python3 ask.py");
  }
};

TEST_CASE_FIXTURE(Site, "an overlay changes one option, and the list of plugins shows versions and values") {
  CHECK_CONTAINS(under("extends: site/base.yaml\noptions: {echoOptions: {count: 4}}").err, "count=4 gain=2 ");
  CHECK(ask("--pipeline m.yaml", "p['pass echoOptions']['version'], p['pass echoOptions']['option_values']") ==
        "2.7.1 {'count': 4, 'gain': 2.0, 'period': '1/360', 'label': 'none', 'strict': False, 'table': '" +
            path("site/a.txt") + "'}\n");
  CHECK("rql " + ask("", "p['function sin']['version']") == output("rql --version"));
  CHECK(ask("", "p['function sin']['form']") == "scalar\n");
  under("extends: site/base.yaml\noptions: {echoOptions: {table: b.txt}}");
  CHECK(ask("--pipeline m.yaml", "p['pass echoOptions']['option_values']['table']") == path("b.txt") + "\n");
  CHECK_CONTAINS(refusal("extends: site/base.yaml\noptions: {echoOption: {}}"), "did you mean 'echoOptions'?");
  CHECK_CONTAINS(refusal("extends: site/base.yaml\noptions: {echoOptions: {cont: 1}}"), "did you mean 'count'?");
  CHECK_CONTAINS(refusal("extends: default\noptions: {sin: {a: 1}}"), "function 'sin' has no option 'a'");
}

TEST_CASE_FIXTURE(Site, "a required pass cannot be turned off in any way") {
  write("strict.yaml", "extends: default\nrequired: [deduplicateSubstrats]\ninsert:\n- {library: " +
                           plugin("needsShapes") + ", required: true}\n");
  const std::string strict = "extends: strict.yaml\n";
  CHECK(under(strict).code == 0);
  CHECK_CONTAINS(refusal(strict, "--disable needsShapes"), "line 4 of 'strict.yaml' requires it");
  CHECK_CONTAINS(refusal(strict, "--disable RDB_OPT_DEDUP_SUBSTRATES"), "'deduplicateSubstrats' is required");
  CHECK_CONTAINS(refusal(strict + "optimisations: {RDB_OPT_DEDUP_SUBSTRATES: off}"), "m.yaml:2:17: error: pass");
  CHECK_CONTAINS(refusal(strict + "remove: [needsShapes]"), "is required, so it cannot be removed");
  CHECK_CONTAINS(
      refusal(strict + "replace: {needsShapes: {library: " + plugin("makesOwn") + "}}", "--disable makesOwn"),
      "is required");
}

TEST_CASE_FIXTURE(Site, "a saved plan cannot skip a required pass, and its results say what it went through") {
  write("strict.yaml", "extends: default\ninsert: [{library: " + plugin("needsShapes") + ", required: true}]\n");
  write("one.txt", "1");
  write("one.rql", "DECLARE v INTEGER STREAM a, 1 FILE 'one.txt' LET K = 1 SELECT v * ?K STREAM b FROM a");
  CHECK_CONTAINS(run("rql compile one.rql --format json | rql run - --pipeline strict.yaml").err,
                 "saved without the pass 'needsShapes', which is required");
  output("rql compile one.rql --format json --pipeline strict.yaml --set K=5 >one.json");
  CHECK(run("rql run one.json --pipeline strict.yaml").code == 0);
  const std::string about =
      output("rql run one.json --disable deduplicateSubstrats && rql cat b --about --format jsonl");
  for (const char* fact : {" needsShapes ", R"("set":{"K":"5"})"}) CHECK_CONTAINS(about, fact);
  CHECK(about.find("false") == std::string::npos);
}

TEST_CASE_FIXTURE(Site, "a pinned library is loaded only if its digest agrees") {
  const std::string digest = output("sha256sum site/libecho.so").substr(0, 64);
  const auto pinned = [](const std::string& pin) {
    return fmt::format("extends: default\ninsert: [{{library: site/libecho.so, options: {{count: 1}}, sha256: {}}}]",
                       pin);
  };
  CHECK(under(pinned(digest)).code == 0);
  CHECK(ask("--pipeline m.yaml", "p['pass echoOptions']['sha256']") == digest + "\n");
  CHECK_CONTAINS(refusal(pinned(digest.substr(1))), "64 hexadecimal digits");
  CHECK_CONTAINS(refusal("extends: default\nsources: [{library: site/libecho.so, extensions: [.x], sha256: " +
                         std::string(64, '0') + "}]"),
                 "its SHA-256 is " + digest);
  output("echo >>site/libecho.so");
  CHECK_CONTAINS(refusal(pinned(digest)), "is not the file that 'sha256' pins");
}

TEST_CASE_FIXTURE(Site, "an overlay removes plugins of any kind") {
  under("extends: site/base.yaml\nremove: [echoOptions, simplifyFieldExpressions, TAN, {source: wfdb}]");
  CHECK(ask("--pipeline m.yaml", "[k for k in ('pass echoOptions', 'function tan', 'source wfdb', 'function sin') "
                                 "if k in p]") == "['function sin']\n");
  CHECK(output("rql compile q.rql --pipeline m.yaml") ==
        output("rql compile q.rql --disable simplifyFieldExpressions"));
  CHECK_CONTAINS(refusal("extends: default\nremove: computeStartupLatency"), "cannot be removed: it is needed by");
  CHECK_CONTAINS(refusal("extends: default\nremove: [{pass: sin}]"), "m.yaml:2:17: error: no pass is named 'sin'");
}

TEST_CASE_FIXTURE(Site, "several manifests apply in order, and what they share applies once") {
  write("one.yaml", "extends: site/base.yaml\noptions: {echoOptions: {count: 5, label: one}}");
  write("two.yaml", "extends: site/base.yaml\noptions: {echoOptions: {count: 6}}");
  CHECK_CONTAINS(under("extends: [one.yaml, default, two.yaml]").err, "count=6 gain=2 period=1/360 label=one");
  CHECK_CONTAINS(under("extends: [two.yaml, one.yaml]").err, "count=5 ");
  CHECK_CONTAINS(refusal("extends: [one.yaml, m.yaml]"), "extends itself");
  CHECK_CONTAINS(refusal("extends: [one.yaml, " + source_path("pipeline.yaml") + "]"), "both list 'passes'");
}

TEST_CASE_FIXTURE(Site, "only the names that the first release bundled are defended against a user's plugins") {
  const std::string lib = build_path("lib/rql/");
  output("mkdir -p p/bin p/lib p/share/rql && cp " + build_path("bin/rql") + " p/bin && cp -rs " + lib +
         ". p/lib/rql && cp " + build_path("share/rql/*.*") + " p/share/rql");
  for (const char* library : {"functions/libsin.so", "passes/libvalidateConstraints.so", "sources/libwfdb.so"}) {
    output("cp " + lib + library + " .");
    CHECK_CONTAINS(run("p/bin/rql plugins --plugin ./$(basename " + std::string(library) + ")").err, "twice");
  }
  output("sed -i '/ sin$/d; /validateConstraints/d; /hea$/d' p/share/rql/reserved-names.txt");
  CHECK(output("p/bin/rql plugins --plugin ./libsin.so --plugin ./libwfdb.so --plugin ./libvalidateConstraints.so | "
               "awk '/libsin.so|libwfdb|validateConstraints/ { print $2, $NF ~ /^[.]/ }' | LC_ALL=C sort") ==
        "rql.validateConstraints 0\nsin 1\nvalidateConstraints 1\nwfdb 1\n");
}

} // namespace
} // namespace rql::test
