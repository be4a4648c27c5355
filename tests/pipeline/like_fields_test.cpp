// Like fields are one node for as long as that makes no difference.
#include "core/plan/like_fields.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/pipeline/compile.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/json.hpp"
#include "core/plan/streams.hpp"
#include "tests/pipeline/support.hpp"

namespace rql::test {
namespace {

using pipeline::LikeFields;

const pipeline::Deployment& default_deployment() {
  static const pipeline::Deployment deployment;
  return deployment;
}

void ignore_diagnostic(const Diagnostic&) {}

plan::Plan parsed_over_wide_sources(const std::string& statements) {
  const std::string sources = "DECLARE x INTEGER[16] STREAM a, 1/10\n"
                              "DECLARE y DOUBLE[16] STREAM b, 1/10\n"
                              "DECLARE u DOUBLE, v DOUBLE STREAM pair, 1/10\n";
  return pipeline::parse(default_deployment(), {"q.rql", sources + statements}, ignore_diagnostic);
}

plan::Plan with_like_fields(const std::string& statements) {
  plan::Plan plan = parsed_over_wide_sources(statements);
  pipeline::run_passes(default_deployment(), plan, {.like_fields = LikeFields::kept}, ignore_diagnostic);
  return plan;
}

/// A watcher has the fields spelt out as soon as they are made, so no later pass meets like fields.
plan::Plan without_like_fields(const std::string& statements) {
  plan::Plan plan = parsed_over_wide_sources(statements);
  const auto watch = [](const plan::Plan&, const pipeline::Outcome&) {};
  pipeline::run_passes(default_deployment(), plan, {.after_pass = watch}, ignore_diagnostic);
  return plan;
}

std::size_t field_nodes(const plan::Plan& plan) { return plan::fields(plan, plan.find("o")).size(); }

TEST_CASE("the passes make of like fields what they make of each") {
  const std::pair<const char*, std::size_t> cases[] = {
      {"SELECT * STREAM o FROM a", 1},
      {"SELECT b.* STREAM o FROM a + b", 1},
      {"SELECT a[0], a[_] * 2 * 3 AS p, p - a[3], b[_] * 0.1 AS q* STREAM o FROM a + b", 4},
      {"SELECT filtfilt(lowpass(b[_], 1)), mean(b[_] : 300ms) - mean(ACROSS b[_]) STREAM o FROM b", 2},
      {"SELECT a[_] + 1 AS p STREAM s FROM a SELECT s[_] - p_3, s.p_4 STREAM o FROM s", 2},
      {"SELECT 1, a[_] AS p STREAM o FROM a RULE r ON o WHEN p_2 > 0 DO DUMP 0 TO 1", 2},
      {"SELECT a[_] STREAM s FROM a > 1 SELECT * STREAM o FROM (a > 1) # (b > 1)", 1},
      {"SELECT * STREAM o FROM (a > 1) # (b > 1)", 1},
      {"SELECT * STREAM s FROM spectrum(pair, 32, 8) SELECT s[_] / sum(ACROSS s[_]) STREAM o FROM s", 2},
      // Here the fields differ in type, in a rewrite, in a constant or in their window groups, or one is used singly.
      {"SELECT * STREAM o FROM a + b", 32},
      {"SELECT a[_] * a[3] STREAM o FROM a", 16},
      {"SELECT a[_] + axis() STREAM o FROM a", 16},
      {"SELECT MAX(a[_] : 2) STREAM o FROM a", 16},
      {"SELECT a[_] * 2 AS p, p[1] + p_2 STREAM o FROM a", 17},
      {"SELECT a[_] * b[_] STREAM o FROM a + b SELECT a[_] * b[_] STREAM twin FROM b + a", 16},
  };
  for (const auto& each : cases) {
    INFO(std::string(each.first));
    plan::Plan kept = with_like_fields(each.first);
    const plan::Plan spelt = without_like_fields(each.first);
    CHECK(field_nodes(kept) == each.second);
    CHECK((plan::schema(kept, kept.find("o")) == plan::schema(spelt, spelt.find("o"))));
    CHECK((plan::axis_of(kept, kept.find("o")) == plan::axis_of(spelt, spelt.find("o"))));
    plan::spell_out(kept);
    CHECK(plan::plan_json(kept, {}) == plan::plan_json(spelt, {}));
  }
}

TEST_CASE("like fields are spelt out as a query would list them") {
  std::string items = "b[0]";
  for (int slot = 0; slot < 16; ++slot) items += fmt::format(", a[{0}] - b[{0}] * a[3]", slot);
  const Sandbox box;
  const std::string sources = "DECLARE x INTEGER[16] STREAM a, 1\nDECLARE y DOUBLE[16] STREAM b, 1\n";
  box.write("short.rql", sources + "SELECT b[0], a[_] - b[_] * a[3] STREAM o FROM a + b");
  box.write("long.rql", sources + "SELECT " + items + " STREAM o FROM a + b");
  CHECK(box.output("rql compile short.rql") == box.output("rql compile long.rql"));
}

TEST_CASE("a pass that does not take like fields gets each") {
  const pipeline::Deployment deployment({.plugins = {plugin("needsShapes")}});
  plan::Plan plan = parsed_over_wide_sources("SELECT a[_] * 2 STREAM o FROM a");
  std::map<std::string, std::size_t> nodes_after;
  const auto watch = [&](const plan::Plan& now, const pipeline::Outcome& outcome) {
    nodes_after[outcome.step.name] = field_nodes(now);
  };
  pipeline::run_passes(deployment, plan, {.after_pass = watch, .like_fields = LikeFields::kept}, ignore_diagnostic);
  CHECK(nodes_after.at("inferFieldShapes") == 1);
  CHECK(nodes_after.at("needsShapes") == 16);
}

TEST_CASE("the verifier holds like fields to the rules for each of them") {
  // The damage is done to the field, or to its first read of a slot.
  const auto verdict_on = [](const char* item, Kind kind, Key key, const plan::Value& value) -> std::string {
    plan::Plan plan = parsed_over_wide_sources(fmt::format("SELECT {} STREAM o FROM a + b", item));
    pipeline::PassRange range{.like_fields = LikeFields::kept};
    range.claimed = pipeline::run_passes(default_deployment(), plan, range, ignore_diagnostic);
    range.begin = default_deployment().passes().size();
    std::vector<plan::NodeId> nodes;
    plan.postorder(plan.find("o"), nodes);
    plan.set(*std::ranges::find(nodes, kind, [&](plan::NodeId node) { return plan.kind(node); }), key, value);
    try {
      pipeline::run_passes(default_deployment(), plan, range, ignore_diagnostic);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  };
  const auto whole = [](std::int64_t number) { return plan::Value(number); };
  CHECK(verdict_on("b[_]", Kind::input_slot, Key::slot, whole(16)).empty());
  CHECK_CONTAINS(verdict_on("b[_]", Kind::input_slot, Key::slot, whole(17)), "slot 32 is outside a record of 32");
  CHECK_CONTAINS(verdict_on("a[_]", Kind::input_slot, Key::slot, whole(1)), "slots of unlike shapes");
  CHECK_CONTAINS(verdict_on("a[_]", Kind::input_slot, Key::count, whole(15)), "advances over 15 slots");
  CHECK_CONTAINS(verdict_on("a[0]", Kind::input_slot, Key::count, whole(2)), "stands in 0 like fields");
  CHECK_CONTAINS(verdict_on("mean(ACROSS a[_]) - a[_]", Kind::input_slot, Key::count, whole(16)), "within ACROSS");
  CHECK_CONTAINS(verdict_on("a[_]", Kind::field, Key::slot_names, std::string_view("p\nq")), "not one name each");
  CHECK_CONTAINS(verdict_on("a[_]", Kind::field, Key::type, whole(RQL_DOUBLE)), "the field 'o_0' is DOUBLE");
}

} // namespace
} // namespace rql::test
