// What the pipeline's tests share.
#pragma once

#include <string>

#include "tests/support/sandbox.hpp"

namespace rql::test {

inline std::string plugin(const std::string& name) { return build_path("tests/pipeline/lib" + name + ".so"); }

/// Gives each optimisation something to do.
inline constexpr const char* query = "DECLARE x INTEGER STREAM a, 1/10 FILE 'a.txt'\n"
                                     "DECLARE y INTEGER STREAM b, 1/10 FILE 'b.txt'\n"
                                     "SELECT a[0] + 2 * 3 STREAM folded FROM a\n"
                                     "SELECT * STREAM mixed FROM (a>1) # (b>1)\n"
                                     "SELECT a[0] * b[0] STREAM one FROM a + b\n"
                                     "SELECT a[0] * b[0] STREAM two FROM b + a\n";

/// A sandbox that holds that query as q.rql.
struct Project : Sandbox {
  Project() { write("q.rql", query); }

  /// Compiles under a manifest.
  Outcome under(const std::string& manifest, const std::string& options = "") const {
    write("m.yaml", manifest);
    return run("rql compile q.rql --pipeline m.yaml " + options);
  }

  /// The messages for a manifest that must be refused.
  std::string refusal(const std::string& manifest, const std::string& options = "") const {
    const Outcome outcome = under(manifest, options);
    CHECK(outcome.code == 1);
    CHECK(outcome.out.empty());
    return outcome.err;
  }

  /// The names of the passes that are on, in order, each followed by a space.
  std::string order(const std::string& options) const {
    return output("set -o pipefail; rql plugins " + options +
                  R"( | awk '$1 == "pass" && / on / && !/RQL_OPT_/ { printf "%s ", $2 }')");
  }
};

} // namespace rql::test
