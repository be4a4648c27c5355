// What makes a deployment auditable: required passes, pinned libraries, versions, and overlays that change little.
#include <fmt/core.h>

#include "core/pipeline/deployment.hpp"
#include "core/pipeline/libraries.hpp"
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
  CHECK_FALSE(contains(about, R"(SUBSTRATES":false)"));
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

TEST_CASE_FIXTURE(Site, "a user's plugin goes before a bundled one of its name") {
  for (const char* library : {"functions/libto_integer.so", "passes/libvalidateConstraints.so", "sources/libwfdb.so"})
    output("cp " + build_path("lib/rql/") + library + " .");
  write("m.yaml", "extends: default\ninsert: [{library: libvalidateConstraints.so}]\n"
                  "functions: [{library: libto_integer.so}]\nsources: [{library: libwfdb.so}]");
  CHECK(ask("--pipeline m.yaml",
            "[p[k]['bundled'] for k in ('pass rql.validateConstraints', "
            "'pass validateConstraints', 'function to_integer', 'source wfdb')]") == "[True, False, False, False]\n");
}

TEST_CASE_FIXTURE(Site, "--plugin stands in for a deployed pass, with its place, switch and options") {
  output("cp site/libecho.so libnew.so");
  write("m.yaml", "extends: default\n"
                  "insert: [{library: site/libecho.so, after: topologicalSort, switch: ECHO, options: {count: 3}}]");
  const std::string options = "--pipeline m.yaml --plugin libnew.so";
  CHECK(order(options) == order("--pipeline m.yaml"));
  CHECK(ask(options, "[p['pass echoOptions'][k] for k in ('library', 'switches')]") == "['libnew.so', ['ECHO']]\n");
  CHECK_CONTAINS(run("rql compile q.rql " + options).err, "count=3 ");
  CHECK_CONTAINS(refusal("extends: site/base.yaml\nrequired: echoOptions", "--plugin libnew.so"), "is required");
  CHECK_CONTAINS(run("rql plugins --plugin " + plugin("makesOwn") + " --plugin " + plugin("makesOwn")).err, "twice");
}

TEST_CASE_FIXTURE(Site, "a library that is replaced while a process has it loaded is refused") {
  const auto pin = [&] {
    write("m.yaml", "extends: default\ninsert: [{library: site/libecho.so, options: {count: 1}, sha256: " +
                        output("sha256sum site/libecho.so").substr(0, 64) + "}]");
    return pipeline::shared_deployment({.manifests = {path("m.yaml")}});
  };
  const auto first = pin();
  CHECK(pin() == first);
  const std::string digest = pipeline::sha256_of(path("site/libecho.so"));
  output("cp site/libecho.so new && echo >>new && mv new site/libecho.so");
  CHECK_THROWS_WITH(pin(), doctest::Contains("has changed since this process loaded it"));
  CHECK(first->libraries().digest_of(path("site/libecho.so")) == digest);
}

} // namespace
} // namespace rql::test
