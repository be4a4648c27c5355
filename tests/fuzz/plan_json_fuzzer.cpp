// A saved plan, through the reader, the verifier, the passes that are left, and the views.
#include <cstdint>

#include "core/pipeline/compile.hpp"
#include "core/plan/json.hpp"
#include "core/present/dot.hpp"
#include "core/present/listing.hpp"
#include "tests/fuzz/plan_size.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql;
  static const pipeline::Deployment deployment;
  try {
    auto [plan, progress] = plan::read_plan_json({"plan.json", std::string(data, data + size)});
    if (test::asks_for_much(plan)) return 0;
    pipeline::PassRange range;
    range.begin = pipeline::position_of(deployment.passes(), progress.last_pass, Fault::usage) + 1;
    range.claimed.emplace(progress.properties.begin(), progress.properties.end());
    range.on_start = present::listing;
    pipeline::run_passes(deployment, plan, range, [](const Diagnostic&) {});
    present::listing(plan);
    present::dot(plan, {.fields = true, .field_programs = true, .stream_programs = true, .rules = true});
    plan::plan_json(plan, progress);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
