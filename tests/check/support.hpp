// What the tests of `rql verify`, `rql test` and blame share.
#pragma once

#include "tests/support/sandbox.hpp"

namespace rql::test {

inline const std::string unruly = build_path("tests/check/libunruly.so");

struct Workbench : Sandbox {
  /// The option that loads the faulty pass with this fault.
  std::string planting(const std::string& fault, const std::string& library = "properties/libfaulty_pass.so",
                       const std::string& more = "") const {
    write(fault + ".yaml", "extends: default\ninsert: [{library: " + build_path("tests/" + library) +
                               ", options: {fault: " + fault + "}, " + more + "}]");
    return " --pipeline " + path(fault + ".yaml");
  }

  /// Both streams of a command that must fail.
  std::string failure(const std::string& command) const {
    const Outcome outcome = run(command);
    CHECK_MESSAGE(outcome.code == 1, command);
    return outcome.out + outcome.err;
  }
};

} // namespace rql::test
