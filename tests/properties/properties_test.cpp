// What must hold of every plan, tried on seeded random ones.
#include <fmt/core.h>

#include "core/pipeline/compile.hpp"
#include "core/plan/json.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/parser.hpp"
#include "tests/properties/comparison.hpp"
#include "tests/support/sandbox.hpp"

namespace {

using namespace rql;
using namespace rql::naive;
using pipeline::Deployment;

constexpr const char* factoring = "RDB_OPT_FACTOR_MATCHED_HASH_TIMEMOVES";

std::string difference(const Deployment& deployment, const Model& model, std::uint64_t seed) try {
  const plan::Plan plan = compile(deployment, model.text);
  const std::string found = compare_streams(model, plan, !deployment.switches().at(factoring));
  return found.empty() ? compare_records(model, plan, deployment, Dice(seed)) : found;
} catch (const Error& error) {
  return fmt::format("refused: {}", error.what());
}

void check_against_oracle(const Deployment& deployment, const Model& model, std::uint64_t seed) {
  const std::string found = difference(deployment, model, seed);
  CHECK_MESSAGE(found.empty(), "seed ", seed, ": ", found, "\n", model.text);
}

} // namespace

TEST_CASE("the engine equals the naive evaluator, and types, origins and tails are what search and evaluation give") {
  const Deployment optimised(with_probes());
  const Deployment plain = optimised.without(optimised.optional_parts());
  constexpr std::uint64_t usual = 215;
  bool has_channels = false;
  bool has_join_with_whole = false;
  for (std::uint64_t seed = 0; seed < seeds(usual); ++seed) {
    const Model model = random_model(seed, seed % 2 != 0);
    check_against_oracle(optimised, model, seed);
    check_against_oracle(plain, model, ~seed);
    for (const StreamPtr& query : model.queries) has_channels |= query->width() > query->length();
    has_join_with_whole |= !model.wholes.empty();
  }
  // The oracle passes over the plans that it does not know, which must not be all that have these.
  if (seeds(usual) >= usual) CHECK((has_channels && has_join_with_whole));
}

TEST_CASE("any choice of column passes keeps the values") {
  const Deployment all(with_probes());
  for (std::uint64_t seed = 2'000'000; seed < 2'000'000 + seeds(150); ++seed) {
    Dice dice(seed);
    std::vector<std::string> off;
    for (const pipeline::Step& step : all.column_passes())
      if (dice.percent(40)) off.push_back(step.name);
    check_against_oracle(all.without(off), random_model(seed), seed);
  }
}

TEST_CASE("every combination of RetractorDB's switches keeps fields and values") {
  std::vector<Deployment> combinations{Deployment(with_probes())};
  for (const auto& [name, on] : host::Switches(combinations.front().switches()))
    for (std::size_t i = 0, count = combinations.size(); i < count && name.starts_with("RDB_"); ++i)
      combinations.push_back(combinations[i].without({name}));
  REQUIRE(combinations.size() == 32);

  for (std::uint64_t seed = 1'000'000; seed < 1'000'000 + seeds(15); ++seed) {
    const Model model = random_model(seed);
    const plan::Plan usual = compile(combinations.front(), model.text);
    for (const Deployment& deployment : combinations) {
      check_against_oracle(deployment, model, seed);
      const plan::Plan plan = compile(deployment, model.text);
      for (const StreamPtr& query : model.queries)
        CHECK(plan::schema(plan, plan.find(query->text)) == plan::schema(usual, usual.find(query->text)));
    }
  }
}

TEST_CASE("de-interleaving an interleave returns its inputs") {
  const Deployment deployment;
  for (std::uint64_t seed = 0; seed < seeds(60); ++seed) {
    Dice dice(seed);
    Model model;
    for (const std::string name : {"a", "b"}) {
      const Fraction interval = Fraction(dice.between(1, 9)) / dice.between(10, 60);
      std::vector<Record> records(97);
      for (Record& record : records) record = {exact(Type::integer, dice.between(0, 1'000'000))};
      model.sources.push_back(source(name, interval, records));
      model.queries.push_back(select(name + "_again", model.sources.back(), {}));
      model.text += fmt::format("DECLARE x INTEGER STREAM {}, {} FILE 'unread'\n", name, interval.to_string());
    }
    model.text += fmt::format("SELECT * STREAM a_again FROM (a#b)&{}\nSELECT * STREAM b_again FROM (a#b)%{}\n",
                              model.sources[1]->interval.to_string(), model.sources[0]->interval.to_string());
    const std::string found = compare_records(model, compile(deployment, model.text), deployment, dice);
    CHECK_MESSAGE(found.empty(), found, "\n", model.text);
  }
}

TEST_CASE("JSON written after any pass resumes to the same plan") {
  const Deployment deployment(with_probes());
  const Report ignore = [](const Diagnostic&) {};
  for (std::uint64_t seed = 0; seed < seeds(12); ++seed) {
    const SourceText query{"random.rql", random_model(seed).text};
    const std::string whole = plan::plan_json(compile(deployment, query.text), {});
    for (std::size_t stop = 1; stop <= deployment.passes().size(); ++stop) {
      plan::Plan plan = syntax::parse(query, ignore);
      const pipeline::Properties held = pipeline::run_passes(deployment, plan, {.end = stop}, ignore);
      plan::SavedPlan saved = plan::read_plan_json({"saved.json", plan::plan_json(plan, {})});
      pipeline::run_passes(deployment, saved.plan, {.begin = stop, .claimed = held}, ignore);
      CHECK_MESSAGE((plan::plan_json(saved.plan, {}) == whole), "after pass ", stop, " of\n", query.text);
    }
  }
}

TEST_CASE("planted faults are caught") {
  const test::Sandbox sandbox;
  const auto catches = [&](const std::string& overlay, const std::string& symptom) {
    sandbox.write("faulty.yaml", "extends: default\n" + overlay);
    const Deployment deployment(with_probes({.manifests = {sandbox.path("faulty.yaml")}}));
    std::string found;
    for (std::uint64_t seed = 0; seed < 2000 && found.empty(); ++seed)
      found = difference(deployment, random_model(seed), seed);
    CHECK_CONTAINS(found, symptom);
  };
  const auto pass_with = [](const std::string& fault) {
    return fmt::format("insert:\n  - {{library: '{}', after: topologicalSort, options: {{fault: {}}}}}\n",
                       test::build_path("tests/properties/libfaulty_pass.so"), fault);
  };
  catches(pass_with("fold_times_zero"), " in record ");
  catches(pass_with("regroup_sums"), " in record ");
  catches(pass_with("pad_tails"), "should have the tail");
  catches(pass_with("loosen_rules"), "should fire at");
  catches(fmt::format("functions:\n  - {{library: '{}', replace: true}}\n",
                      test::build_path("tests/properties/libfaulty_round.so")),
          " in record ");
}

TEST_CASE("an aggregate that sees its whole block gets all of a long run") {
  const test::Sandbox sandbox;
  sandbox.write("q.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'a.txt'\n"
                         "SELECT seen(x) = merged(x) AS same STREAM q FROM a WHILE x > 0 VOLATILE");
  CHECK(sandbox.output("seq 1000 > a.txt && rql run q.rql --print q --format csv --plugin " +
                       test::build_path("tests/properties/libprobes.so")) == "index,same\n999,1\n");
}
