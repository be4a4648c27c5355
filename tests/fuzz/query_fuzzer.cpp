// A query, through the parser, every pass and every view. The compiled plan must also survive being saved.
#include <cstdint>
#include <cstdlib>

#include "apps/retractordb/xretractor/diagram.hpp"
#include "apps/retractordb/xretractor/tables.hpp"
#include "core/pipeline/compile.hpp"
#include "core/plan/json.hpp"
#include "core/present/diagnostics.hpp"
#include "core/present/dot.hpp"
#include "core/present/listing.hpp"
#include "core/syntax/parser.hpp"
#include "tests/fuzz/plan_size.hpp"

namespace {

using namespace rql;

void show(const Diagnostic& diagnostic) {
  present::render(diagnostic, true);
  present::render_json(diagnostic);
}

void require_round_trip(const plan::Plan& plan) {
  const std::string json = plan::plan_json(plan, {});
  try {
    if (plan::plan_json(plan::read_plan_json({"plan.json", json}).plan, {}) != json) std::abort();
  } catch (const Error&) {
    std::abort();
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const pipeline::Deployment deployment;
  try {
    plan::Plan plan = syntax::parse({"query.rql", std::string(data, data + size)}, show);
    present::listing(plan);
    if (test::asks_for_much(plan)) return 0;
    pipeline::run_passes(deployment, plan, {}, show);
    present::listing(plan);
    xretractor::tables(plan);
    present::dot(plan, {.fields = true, .field_programs = true, .stream_programs = true, .rules = true});
    xretractor::diagram(plan, {.grid = true});
    require_round_trip(plan);
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics()) show(diagnostic);
  }
  return 0;
}
