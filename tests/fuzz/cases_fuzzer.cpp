// A file of cases for `rql test`, and the values on its lines. What its statements mean is for the query's fuzzer.
#include <cstdint>

#include "apps/verify/cases.hpp"
#include "apps/verify/expected_records.hpp"
#include "core/present/diagnostics.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql;
  try {
    for (const check::Case& each : check::read_cases({"my.cases", std::string(data, data + size)}))
      for (const check::CaseLine& line : each.lines) check::as_source_text(line.text);
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics()) present::render(diagnostic, true);
  }
  return 0;
}
