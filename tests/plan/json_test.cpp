// Saving a plan and reading it back.
#include <limits>

#include "core/plan/compare.hpp"
#include "core/plan/json.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/parser.hpp"
#include "tests/support/sandbox.hpp"

using namespace rql;
using plan::plan_json;

namespace {

plan::Plan parse(const std::string& text) { return syntax::parse({"q.rql", text}, {}); }
plan::SavedPlan read(const std::string& json) { return plan::read_plan_json({"p.json", json}); }

std::string refusal(const std::string& json) {
  try {
    read(json);
  } catch (const Error& error) {
    return std::to_string(error.diagnostics()[0].place.line) + ": " + error.what();
  }
  return "accepted";
}

std::string with_nodes(const std::string& nodes) {
  return R"({"format":"rql-plan","version":1,"last_pass":"","properties":[],"keys":{},"file":"q","text":"abc","nodes":[)"
         "\n" +
         nodes + "]}";
}

} // namespace

TEST_CASE("a plan comes back whole") {
  plan::Plan plan = parse("// caf\xe9\nSTORAGE 'o\"\t\xff'\nSELECT -0.0, 0.1 AS x STREAM q FROM a-1/3");
  const Key weight = plan.keys().declare("site.weight", Role::semantic);
  const Key copy = plan.keys().declare("site.copy", Role::annotation);
  const plan::NodeId query = plan.find("q");
  plan.set(query, weight, -std::numeric_limits<double>::infinity());
  plan.set(query, Key::written_from, plan::from(plan, query));
  plan.set(query, copy, query);
  plan.set(plan.root(), weight, std::numeric_limits<std::int64_t>::min());
  const std::string json = plan_json(plan, {"somePass", {"one", "site.two"}});

  const auto [back, progress] = read(json);
  CHECK(progress.last_pass == "somePass");
  CHECK(progress.properties == std::vector<std::string>{"one", "site.two"});
  CHECK(back.source().text == plan.source().text);
  CHECK(plan::directive(back, ":STORAGE") == "o\"\t\xff/");
  CHECK(back.keys().role(*back.keys().named("site.weight")) == Role::semantic);
  CHECK(back.keys().role(*back.keys().named("site.copy")) == Role::annotation);
  CHECK(back.kind(std::get<plan::NodeId>(back.get(back.find("q"), Key::written_from))) == Kind::decimate);
  CHECK(back.location(back.find("q")) == plan.location(query));
  CHECK(plan::hash(back, back.root()) == plan::hash(plan, plan.root()));
  CHECK(plan_json(back, progress) == json);
  CHECK(plan_json(read("\xEF\xBB\xBF" + json).plan, progress) == json);
}

TEST_CASE("a very deep tree comes back too") {
  std::string sum = "x";
  for (int term = 0; term < 100'000; ++term) sum += "+1";
  const std::string json = plan_json(parse("SELECT " + sum + " STREAM q FROM a"), {});
  CHECK(bool(plan_json(read(json).plan, {}) == json));
}

TEST_CASE("the summary has null for what is not known yet") {
  CHECK_CONTAINS(plan_json(parse("DECLARE t FLOAT[3] STREAM a, 0.5 FILE 'a' SELECT * STREAM q FROM a+a>1"), {}),
                 R"({"name":"a","kind":"declaration","interval":"1/2","origin":null,"tail":null,"capacity":null,)"
                 R"("inputs":[],"fields":[{"name":"t","type":"FLOAT","length":4,"count":3}]},)"
                 "\n"
                 R"({"name":"q","kind":"query","interval":null,"origin":null,"tail":null,"capacity":null,)"
                 R"("inputs":["a","a"],"fields":[{"name":null,"type":null,"length":null,"count":1}]})");
}

TEST_CASE("a damaged document is refused, with its line") {
  CHECK(refusal(with_nodes(R"({"kind":"list"})")) == "accepted");
  for (const auto& [nodes, why] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "1: the saved plan cannot be read: there are no nodes"},
           {"1", "2: this is not the JSON of a plan: 'nodes' must be an array of objects"},
           {"{}", "2: the saved plan cannot be read: a node needs a 'kind'"},
           {R"({"kind":"lisp"})", "'lisp' is not a kind"},
           {R"({"kind":"add"})", "the last node must be the list"},
           {R"({"kind":"each"},{"kind":"list"})", "the last node must be the list"},
           {R"({"kind":"list","operands":4000000000})", "takes 4000000000 nodes, but 0 are left"},
           {R"({"kind":"list","operands":-1})", "must be a count"},
           {R"({"kind":"each","at":[2,2]},{"kind":"list","operands":1})", "a span of 'text'"},
           {R"({"kind":"list","a.b":1})", "neither standard nor listed"},
           {R"({"kind":"list","slot":1,"slot":2})", "given twice"},
           {R"({"kind":"list","slot":1.5})", "the value of 'slot'"},
           {R"({"kind":"list","slot":0.0000000001e-2147483639})", "the value of 'slot'"},
           {R"({"kind":"list","slot":9e308})", "2: the saved plan cannot be read: a number is too large"},
           {R"({"kind":"list","slot":{"fraction":"1/0"}})", "the value of 'slot'"},
           {R"({"kind":"list","slot":{"real":"1x"}})", "the value of 'slot'"},
           {R"({"kind":"list","slot":{"bytes":"abc"}})", "pairs of hexadecimal"},
           {R"({"kind":"each"},{"kind":"each"},{"kind":"list","slot":{"tree":0},"step":{"tree":0}})",
            "the value of 'step'"},
       })
    CHECK_CONTAINS(refusal(with_nodes(nodes)), why);
  CHECK_CONTAINS(refusal("SELECT"), "not the JSON of a plan");
  CHECK_CONTAINS(refusal("[]"), "must be an object");
  CHECK_CONTAINS(refusal("{}"), "it has no 'format'");
  CHECK_CONTAINS(refusal(R"({"format":"rql-plan","version":2})"), "version 2, and this release reads up to version 1");
  CHECK_CONTAINS(refusal("{\"streams\":" + std::string(1'000'000, '[')), "deeper than");
}
