// Manifests and overlays, the order check, and the files of an installation.
#include <sstream>

#include <filesystem>
#include <vector>

#include <fmt/core.h>

#include "tests/pipeline/support.hpp"

namespace rql::test {
namespace {

const std::string overlay = "extends: default\n";

std::string inserting(const std::string& pass, const std::string& more = "") {
  return overlay + "insert:\n- {library: " + plugin(pass) + ", " + more + "}\n";
}

TEST_CASE_FIXTURE(Project, "the default manifest keeps RetractorDB's passes in their order") {
  std::istringstream seeds(
      "checkFunctionCalls checkStreamReducerFieldRefs expandStreamGenerators snapshotNamedSourceRefs "
      "extractIntermediateStreams expandSchemaWildcards resolveStreamIntervals factorMatchedHashTimeMoves "
      "deduplicateSubstrats validateSubstratNameUniqueness resolveFieldReferences resolveWindowAggregates "
      "inferFieldShapes checkRuleConditionShapes simplifyFieldExpressions shareEquivalentSelectComputations "
      "localizeFieldOffsets computeLogicalOrigin computeStartupLatency computeRequiredCapacities validateConstraints "
      "applyCapacitiesToStreams topologicalSort");
  const std::string all = " " + order("");
  std::size_t place = 0;
  for (std::string pass; seeds >> pass;)
    REQUIRE_MESSAGE((place = all.find(" " + pass + " ", place)) != std::string::npos, pass);
  CHECK(output("rql compile q.rql --pipeline " + source_path("pipeline.yaml")) == output("rql compile q.rql"));
}

TEST_CASE_FIXTURE(Project, "a switch in an overlay, in RQL_PIPELINE or after --disable has one effect") {
  const std::string plain = output("rql compile q.rql");
  for (const std::string name : {"RDB_OPT_FACTOR_MATCHED_HASH_TIMEMOVES", "RDB_OPT_SIMPLIFY_EXPRESSIONS",
                                 "RDB_OPT_SHARE_EQUIVALENT_SELECTS", "RDB_OPT_COMMUTATIVE_ADD"}) {
    INFO(name);
    const std::string off = under(overlay + fmt::format("optimisations: {{{}: false}}", name)).out;
    CHECK(off != plain);
    CHECK(off == output("rql compile q.rql --disable " + name));
    CHECK(off == output("RQL_PIPELINE=m.yaml xretractor -c q.rql"));
    CHECK(output("RQL_PIPELINE=m.yaml xretractor -b | grep -v PROBE | grep OFF") == name + "=OFF\n");
  }
  CHECK_CONTAINS(output("xretractor -b --disable deduplicateSubstrats"), "RDB_OPT_DEDUP_SUBSTRATES=OFF");
  write("empty.yaml", overlay);
  CHECK(output("RQL_PIPELINE=m.yaml rql compile q.rql --pipeline empty.yaml") == plain);
}

TEST_CASE_FIXTURE(Project, "a manifest in the working directory is not read unless it is named") {
  write("pipeline.yaml", "nonsense");
  CHECK(run("rql compile q.rql").code == 0);
}

TEST_CASE_FIXTURE(Project, "overlays stack, and each path starts at its own manifest") {
  write("site/base.yaml", overlay + "optimisations: {RDB_OPT_DEDUP_SUBSTRATES: off, RDB_OPT_COMMUTATIVE_ADD: off}\n"
                                    "insert: [{library: ./libp.so}]");
  output("cp " + plugin("needsShapes") + " site/libp.so");
  write("top/m.yaml", "extends: ../site/base.yaml\noptimisations: {RDB_OPT_COMMUTATIVE_ADD: ON}");
  CHECK_CONTAINS(order("--pipeline top/m.yaml"), "inferFieldShapes needsShapes ");
  CHECK(output("xretractor -b --pipeline top/m.yaml | grep _OPT_ | grep OFF") == "RDB_OPT_DEDUP_SUBSTRATES=OFF\n");
}

TEST_CASE_FIXTURE(Project, "a pass goes where the manifest says, else where it says, else where its needs are met") {
  CHECK_CONTAINS(order("--plugin " + plugin("needsShapes")), "inferFieldShapes needsShapes checkRule");
  const std::string both = order("--plugin " + plugin("needsOwn") + " --plugin " + plugin("makesOwn"));
  CHECK_CONTAINS(both, "resolveStreamIntervals makesOwn ");
  CHECK_CONTAINS(both, "needsOwn topologicalSort ");
  write("m.yaml", inserting("makesOwn", "after: topologicalSort") + "- {library: " + plugin("needsShapes") +
                      ", after: topologicalSort}\n");
  CHECK(order("--pipeline m.yaml").ends_with("topologicalSort makesOwn needsShapes "));
}

TEST_CASE_FIXTURE(Project, "a replacement takes over the place, the switch and the name of a pass") {
  const std::string replaced =
      overlay + "replace: {simplifyFieldExpressions: {library: " + plugin("needsShapes") + "}}";
  CHECK(under(replaced).out == output("rql compile q.rql --disable simplifyFieldExpressions"));
  CHECK_CONTAINS(order("--pipeline m.yaml"), "checkCallSettings needsShapes share");
  for (const std::string name : {"needsShapes", "simplifyFieldExpressions", "RDB_OPT_SIMPLIFY_EXPRESSIONS"})
    CHECK_CONTAINS(order("--pipeline m.yaml --disable " + name), "checkCallSettings share");
  CHECK_CONTAINS(refusal(overlay + "replace: {inferFieldShapes: {library: " + plugin("makesOwn") + "}}"),
                 "needs 'shapes', which no pass establishes");
}

TEST_CASE_FIXTURE(Project, "a name may be registered twice only as a replacement") {
  CHECK_CONTAINS(refusal(overlay + "insert: [topologicalSort]"), "'topologicalSort' is registered twice");
  CHECK_CONTAINS(refusal(overlay + "functions: [Abs]"), "m.yaml:2:13: error:");
  CHECK_CONTAINS(refusal(overlay + "sources: [{name: wfdb, extensions: [.csv]}]"), ".csv");
  CHECK(under(overlay + "functions: [{name: Abs, replace: true}]").code == 0);
  CHECK(under(overlay + "sources: [{name: wfdb, extensions: [.csv], replace: true}]").code == 0);
}

TEST_CASE_FIXTURE(Project, "options are typed, and defaults fill in") {
  CHECK_CONTAINS(under(inserting("echo_options", "options: {count: -3}")).err,
                 "count=-3 gain=1.5 period=1/360 label=none strict=0 extra=1");
  CHECK_CONTAINS(under(inserting("echo_options", "consults: [SITE_EXTRA], options: {count: 7, gain: 2e3, period: 0.25, "
                                                 "label: 'a b', strict: yes}") +
                       "optimisations: {SITE_EXTRA: false}")
                     .err,
                 "count=7 gain=2000 period=1/4 label=a b strict=1 extra=0");
  const auto given = [this](const std::string& options) {
    return refusal(inserting("echo_options", "options: " + options));
  };
  CHECK_CONTAINS(given("{}"), "needs its option 'count'");
  CHECK_CONTAINS(given("{cuont: 1}"), "did you mean 'count'?");
  CHECK_CONTAINS(given("{count: 1.5}"), "must be a whole number, not '1.5'");
  CHECK_CONTAINS(given("{count: 99999999999999999999}"), "must be a whole number");
  CHECK_CONTAINS(given("{count: [1]}"), "but found a list");
  CHECK_CONTAINS(given("{count: 1, gain: nan}"), "must be a number");
  CHECK_CONTAINS(given("{count: 1, period: 1/0}"), "must be a fraction");
  CHECK_CONTAINS(given("{count: 1, period: 1/3000000000}"), "fit 32 bits");
  CHECK_CONTAINS(given("{count: 1, strict: 2}"), "must be true or false");
}

TEST_CASE_FIXTURE(Project, "a misplaced pass is named, with the places where it could go") {
  const std::string early = refusal(inserting("needsShapes", "before: resolveStreamIntervals"));
  CHECK_CONTAINS(early, "m.yaml:3:");
  CHECK_CONTAINS(early, "pass 'needsShapes' is misplaced");
  CHECK_CONTAINS(early, "it could go after 'inferFieldShapes'");
  const std::string late = refusal(inserting("needsWholeFrom", "after: topologicalSort"));
  CHECK_CONTAINS(late, "which 'extractIntermediateStreams' invalidates");
  CHECK_CONTAINS(late, "it could go before 'extractIntermediateStreams'");
  CHECK_CONTAINS(refusal(inserting("spoilsShapes", "after: inferFieldShapes")), "pass 'spoilsShapes' is misplaced");
  CHECK_CONTAINS(refusal(inserting("spoilsShapes", "after: topologicalSort")), "the engine needs 'shapes'");
  CHECK_CONTAINS(refusal(inserting("needsTypo")), "did you mean 'intervals'?");
}

TEST_CASE_FIXTURE(Project, "disabling a pass that others need is refused, naming them") {
  CHECK_CONTAINS(refusal(overlay, "--disable computeLogicalOrigin"),
                 "needed by 'computeStartupLatency', 'computeRequiredCapacities', the engine");
  CHECK_CONTAINS(refusal(inserting("makesOwn", "switch: AUDIT") + "optimisations: {AUDIT: false}",
                         "--plugin " + plugin("needsOwn")),
                 "m.yaml:4:17: error: pass 'makesOwn' cannot be disabled: it is needed by 'needsOwn'");
  CHECK_CONTAINS(refusal(overlay, "--disable deduplicateSubstrates"), "did you mean 'deduplicateSubstrats'?");
}

TEST_CASE_FIXTURE(Project, "a mistake in a manifest gets its line and the nearest spelling") {
  const auto check = [this](const std::string& manifest, const char* start, const char* advice = "") {
    const std::string text = refusal(manifest);
    CHECK_CONTAINS(text, start);
    CHECK_CONTAINS(text, advice);
  };
  check(overlay + "optimizations: {}", "m.yaml:2:1: error: unknown key", "did you mean 'optimisations'?");
  check(overlay + "optimisations:\n  RDB_OPT_DEDUP_SUBSTRATE: no", "m.yaml:3:3: error: unknown switch",
        "did you mean 'RDB_OPT_DEDUP_SUBSTRATES'?");
  check(overlay + "optimisations: {deduplicateSubstrats: no}", "unknown switch", "its switch is 'RDB_OPT_DEDUP_");
  check(overlay + "optimisations:\n  RDB_OPT_COMMUTATIVE_ADD:\n", "m.yaml:3:3: error: expected true or false");
  check(inserting("needsShapes", "after: inferFieldShape"), "m.yaml:3:", "did you mean 'inferFieldShapes'?");
  check(inserting("needsShapes", "aftr: x"), "unknown key 'aftr'", "did you mean 'after'?");
  check(inserting("needsShapes", "after: a, before: b"), "not both");
  check(overlay + "replace: {Sqrt: Abs}", "m.yaml:2:");
  check(overlay + "functions: [Sqr]", "m.yaml:2:13: error:", "did you mean 'Sqrt'?");
  check(overlay + "functions: [./libx.so]", "not the name of a bundled plugin", "'library: ./libx.so'");
  check(overlay + "functions: [{library: " + plugin("needsOwn") + "}]", "holds no function", "under 'insert'");
  check(overlay + "insert: {library: x}", "m.yaml:2:9: error: expected a list");
  check(overlay + "passes: []", "an overlay cannot list 'passes'");
  check(overlay + overlay, "m.yaml:2:1: error: 'extends' is given twice");
  check(overlay + "---\ninsert: []", "m.yaml:3:1: error: a manifest is one YAML document");
  check(overlay + "insert: [", "not valid YAML");
  check(overlay + "optimisations:\n\tRDB_OPT_COMMUTATIVE_ADD: no\n", "m.yaml:3:", "indented with a tab");
  check("extends:\xC2\xA0" + overlay.substr(9) + "insert: []\n", "m.yaml:2:", "no-break space");
  check("extends: Default", "m.yaml:1:10: error:", "did you mean 'default'?");
  check("extends: m.yaml", "extends itself");
  check("extends: other.yaml", "m.yaml:1:10: error:", "other.yaml");
  check("passes: []", "which no pass establishes");
  check("", "neither 'extends' nor 'passes'");
}

TEST_CASE_FIXTURE(Project, "a manifest means the same however it was saved") {
  const std::string text = overlay + "# Kept as written.\noptimisations:\n  RDB_OPT_SIMPLIFY_EXPRESSIONS: false\n";
  const std::string expected = output("rql compile q.rql --disable simplifyFieldExpressions");
  write("clean.yaml", text);
  for (const std::string resave :
       {"sed 's/$/\\r/'", "tr '\\n' '\\r'", "sed '1s/^/\\xEF\\xBB\\xBF/'", "iconv -t UTF-16"})
    CHECK(output(resave + " <clean.yaml >m.yaml; rql compile q.rql --pipeline m.yaml") == expected);
}

TEST_CASE_FIXTURE(Project, "a manifest that would grow without bound is refused") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    bomb += "a" + std::to_string(level) + ": &a" + std::to_string(level) + " [";
    for (int copy = 0; copy < 9; ++copy) bomb += "*a" + std::to_string(level - 1) + ", ";
    bomb += "]\n";
  }
  CHECK_CONTAINS(refusal(bomb), "more than the limit of 10000 values");
  CHECK_CONTAINS(refusal("a: &a [*a]"), "an alias lies within what it names");
  CHECK_CONTAINS(refusal(std::string(100'000, '[')), "m.yaml:1:");
  CHECK_CONTAINS(refusal(",\n"), "m.yaml");
  CHECK_CONTAINS(run("rql compile q.rql --pipeline /dev/zero").err, "larger than the limit of 1 MiB");
}

TEST_CASE_FIXTURE(Project, "removing any one library of the default manifest gives an error that names it") {
  namespace fs = std::filesystem;
  output("mkdir -p p/bin p/lib p/share/rql && cp " + build_path("bin/rql") + " p/bin && cp -rs " +
         build_path("lib/rql") + " p/lib && cp -rL " + build_path("share/rql/{*.*,libraries}") + " p/share/rql");
  output("p/bin/rql compile q.rql");
  std::vector<fs::path> libraries;
  const std::string loaded = output("p/bin/rql plugins");
  for (const fs::path& file : fs::recursive_directory_iterator(path("p/lib")))
    if (loaded.find("/" + file.filename().string() + "\n") != std::string::npos) libraries.push_back(file);
  CHECK(libraries.size() >= 23 + 7 + 3);
  for (const fs::path& library : libraries) {
    fs::rename(library, path("aside"));
    const Outcome outcome = run("p/bin/rql compile q.rql");
    CHECK(outcome.code == 1);
    CHECK_CONTAINS(outcome.err, library.filename().string());
    fs::rename(path("aside"), library);
  }
}

} // namespace
} // namespace rql::test
