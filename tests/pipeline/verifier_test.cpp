// Each rule of the verifier, tripped by a plugin that breaks just that rule.
#include <cstdlib>

#include <fmt/core.h>

#include "core/pipeline/compile.hpp"
#include "tests/pipeline/support.hpp"

namespace rql::test {
namespace {

constexpr const char* victim = "STORAGE 'out'\n"
                               "DECLARE x INTEGER, y INTEGER STREAM a, 1/10 FILE 'a.txt'\n"
                               "DECLARE u INTEGER, v INTEGER STREAM b, 1/10 FILE 'b.txt'\n"
                               "SELECT a[0] * 3 AS triple, a[1] AS same STREAM scaled FROM a\n"
                               "SELECT SUMC(scaled[0] : 4) STREAM smooth FROM scaled\n"
                               "SELECT * STREAM late FROM (a>2)>3\n"
                               "SELECT * STREAM recent FROM scaled@(2,4)\n"
                               "SELECT * STREAM mixed FROM a # b\n"
                               "SELECT * STREAM slow FROM a - 1/2\n"
                               "RULE high ON scaled WHEN scaled[0] > 9 DO DUMP -2 TO 2\n";

struct Fixture {
  const char* act;
  const char* message;
  const char* after = "topologicalSort";
};

std::string manifest_for(const Fixture& fixture) {
  return fmt::format("extends: default\ninsert:\n- {{library: {}, after: {}, options: {{act: {}}}}}\n",
                     plugin("saboteur"), fixture.after, fixture.act);
}

/// The first error and its help; empty if the plan compiles.
std::string verdict(const std::string& manifest) {
  const Sandbox box;
  box.write("m.yaml", manifest);
  try {
    pipeline::compile(pipeline::Deployment({.manifests = {box.path("m.yaml")}}), {"q.rql", victim}, [](const auto&) {});
    return "";
  } catch (const Error& error) {
    std::string text = error.what();
    for (const std::string& help : error.diagnostics().front().help) text += "\n" + help;
    return text;
  }
}

void check_all(std::initializer_list<Fixture> fixtures) {
  for (const Fixture& fixture : fixtures) {
    INFO(std::string(fixture.act));
    const std::string text = verdict(manifest_for(fixture));
    CHECK_CONTAINS(text, "pass 'saboteur' (" + plugin("saboteur") + ")");
    CHECK_CONTAINS(text, fixture.message);
  }
}

TEST_CASE("public names are guarded, and the names before and after are shown") {
  check_all({
      {"rename field", "changed observable field names of stream 'scaled' from (triple, same) to (triple, renamed)"},
      {"rename field", "verifyUserFieldNamesPreserved", "expandSchemaWildcards"},
      {"reorder fields", "from (triple, same) to (same, triple)"},
      {"remove field", "from (triple, same) to (triple)"},
      {"add field", "from (triple, same) to (triple, same, more)"},
      {"remove query", "Optimization removed user-named stream 'late'"},
      {"rename query", "Optimization removed user-named stream 'late'"},
      {"demote query", "Optimization removed user-named stream 'late'"},
  });
}

TEST_CASE("the guard leaves harmless edits alone") {
  for (const Fixture& fixture : {Fixture{"rename field", "", "extractIntermediateStreams"},
                                 {"replace query by its copy", ""},
                                 {"rename field of substrate", ""},
                                 {"add twin", "", "validateSubstratNameUniqueness"}}) {
    INFO(std::string(fixture.act));
    CHECK(verdict(manifest_for(fixture)) == "");
  }
}

TEST_CASE("the graph stays whole") {
  check_all({
      {"read nothing", "in stream 'scaled', there is a dangling reference: FROM reads 'ghost'"},
      {"remove source", "in stream 'mixed', there is a dangling reference: FROM reads 'b'"},
      {"remove substrate", "in stream 'late', there is a dangling reference"},
      {"refer to nothing", "an expression reads 'ghost'", "resolveFieldReferences"},
      {"close cycle", "there is a cycle: scaled -> smooth -> scaled"},
      {"unsort", "which comes later in the plan"},
      {"add twin", "the name is borne by another stream too"},
      {"add unlike twin", "denotes two different programs", "validateSubstratNameUniqueness"},
  });
}

TEST_CASE("trees stay well formed") {
  check_all({
      {"expression at top", "a 'constant' node stands where a stream or a directive belongs"},
      {"unknown directive", "there is no directive ':WHAT'"},
      {"name with slash", "'../b' cannot be the name of a stream"},
      {"drop list", "a 'query' node has 3 operands instead of 4"},
      {"list is expression", "stands where a list of 'rule' belongs"},
      {"field is expression", "stands where a 'field' belongs"},
      {"no fields", "in stream 'b', there is no field"},
      {"drop expression", "a field has no expression"},
      {"drop operand", "a 'multiply' node has 1 operands instead of 2"},
      {"from in field", "a 'read' node stands where an expression belongs"},
      {"expression in from", "stands where a FROM expression belongs"},
      {"bad written from", "a 'shift' node has 0 operands"},
      {"drop attribute", "a 'shift' node lacks the attribute 'distance'"},
      {"mistype attribute", "must be an integer, not text"},
      {"negative distance", "is -1, outside 0 to 2147483647"},
      {"zero interval", "'interval' of a 'source' node must be positive"},
      {"empty slide", "a window has no length"},
      {"bad constant", "a constant's value is not one of its type"},
      {"computed array", "a computed field is an array"},
      {"untyped source", "lacks its name or its type"},
      {"source with expression", "a field of a source has an expression"},
      {"string without length", "a STRING field has no length"},
      {"huge record", "larger than the limit of 64 MiB"},
      {"source with origin", "a source has an origin"},
      {"output slot in field", "outside a rule's condition"},
      {"input slot in rule", "outside a field or a window group"},
      {"window result in rule", "a 'window_result' node stands outside a field"},
      {"missing group", "there is no window group 1"},
      {"group without rows", "a window group has no rows"},
      {"group over operator", "but FROM has an operator"},
      {"bad action", "where a rule's action belongs"},
      {"empty dump", "a dump's range is empty"},
      {"star among fields", "a 'star' node stands beside other things"},
      {"stray each", "outside an index"},
  });
}

TEST_CASE("established properties stay true") {
  check_all({
      {"nested from", "the property 'from_split'"},
      {"indexed read", "the property 'generators_expanded'"},
      {"unknown function", "'nothing', which no loaded plugin provides"},
      {"wrong arity", "'Abs' cannot take 2 arguments"},
      {"unwanted width", "'Abs' takes no width"},
      {"bare reducer", "the property 'reducers_checked'"},
      {"ordinal", "the property 'generators_expanded'"},
      {"generator", "a generator is left"},
      {"reference", "the property 'references_resolved'"},
      {"unrecorded from", "the property 'from_recorded'", "resolveStreamIntervals"},
      {"aggregate", "the property 'windows_grouped'"},
      {"stream slot", "the property 'offsets_local'"},
      {"unnamed field", "the property 'names_fixed'"},
      {"drop type", "a field has no type"},
      {"drop tail", "the property 'tails'"},
      {"slot past input", "slot 2 is outside a record of 2"},
      {"slot past output", "slot 2 is outside a record of 2"},
      {"change type", "the field 'triple' is INTEGER, but its expression gives DOUBLE"},
      {"untypable field", "an expression has no type"},
      {"untypable condition", "the property 'conditions_typed'"},
      {"change interval", "the interval 7/1 is not the one that FROM gives"},
      {"early origin", "reads record -2 of 'scaled'"},
      {"longer shift", "in stream 'late', the origin 5 is too early"},
      {"fast decimation", "a decimation is faster than its operand"},
  });
}

TEST_CASE("an edit is also checked against the streams that read the edited one") {
  check_all({
      {"narrow producer", "slot 1 is outside a record of 1"},
      {"retype producer", "but its expression gives DOUBLE"},
      {"retime producer", "in stream 'mixed', the interval 1/20 is not the one"},
      {"widen interleaved", "# has operands of 2 and 3 slots"},
  });
}

TEST_CASE("a pass that claims a property without establishing it is named") {
  const auto claiming = [](const std::string& pass) {
    return verdict("extends: default\ninsert: [{library: " + plugin(pass) + ", after: resolveWindowAggregates}]");
  };
  CHECK_CONTAINS(claiming("claimsShapes"), "pass 'claimsShapes'");
  CHECK_CONTAINS(claiming("claimsShapes"), "a field has no type");
  CHECK_CONTAINS(claiming("claimsOrigins"), "the attribute 'origin' is missing");
}

TEST_CASE("misuse of the table is an error that names the pass") {
  REQUIRE(verdict(manifest_for({"handle of last run", ""})) == "");
  check_all({
      {"handle of last run", "foreign handle"},
      {"invented handle", "foreign handle"},
      {"stale handle", "stale handle"},
      {"empty handle", "empty handle"},
      {"throw", "out of ideas"},
  });
}

TEST_CASE("whatever edit gets past the verifier, the printers and the engine survive it") {
  const char* const wanted = std::getenv("RQL_VANDAL_SEEDS");
  const Sandbox box;
  int accepted = 0;
  for (int seed = 0; seed < (wanted != nullptr ? std::stoi(wanted) : 100); ++seed) {
    box.write("m.yaml", fmt::format("extends: default\ninsert: [{{library: {}, options: {{seed: {}}}}}]",
                                    plugin("vandal"), seed));
    const Outcome outcome = box.run(
        "export RQL_PIPELINE=$PWD/m.yaml; rm -rf run; cp -r " + source_path("tests/released/next") +
        " run; cd run; rql compile stored.rql && xretractor -cdftsu stored.rql && xretractor -cw 1:1 stored.rql && "
        "timeout 60 rql run stored.rql --storage out && for f in out/*.desc; do rql cat ${f%.desc} || exit 2; done");
    INFO("seed ", seed, "\n", outcome.err);
    CHECK(outcome.code <= 1);
    CHECK_FALSE(contains(outcome.err, "internal error"));
    accepted += outcome.code == 0 ? 1 : 0;
  }
  CHECK(accepted > 0);
}

TEST_CASE("the user sees the place of the damage, and no plan") {
  const Project project;
  project.write("q.rql", victim);
  CHECK_CONTAINS(project.refusal(manifest_for({"rename field", ""})), "q.rql:4:48: error: pass 'saboteur'");
  const Outcome outcome = project.run("xretractor -c q.rql --pipeline m.yaml");
  CHECK(outcome.code == 71);
  CHECK_CONTAINS(outcome.err, "Check result:pass 'saboteur'");
}

TEST_CASE("a pass that brings the process down is named") {
  const Project project;
  project.write("q.rql", victim);
  project.write("m.yaml", manifest_for({"abort", ""}));
  const Outcome outcome = project.run("ulimit -c 0; rql compile q.rql --pipeline m.yaml; echo $?");
  CHECK(outcome.out == "134\n");
  CHECK_CONTAINS(outcome.err, "libsaboteur.so) crashed");
}

} // namespace
} // namespace rql::test
