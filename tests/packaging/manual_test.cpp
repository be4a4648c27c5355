// The manual page and the shell completion agree with the program.
#include <sstream>

#include "tests/support/sandbox.hpp"

using namespace rql::test;

namespace {

std::string completions(const Sandbox& sandbox, const std::string& words) {
  return sandbox.output("source '" + source_path("packaging/rql.bash") + "'; COMP_WORDS=(" + words + R"sh()
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _rql "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}")sh");
}

} // namespace

TEST_CASE("completion offers commands, options, choices and passes") {
  const Sandbox sandbox;
  CHECK(completions(sandbox, "rql pl") == "plot plugins\n");
  CHECK(completions(sandbox, "rql run --th") == "--threads\n");
  CHECK(completions(sandbox, "rql run q.rql --format ''") == "table csv jsonl\n");
  CHECK(completions(sandbox, "rql compile --stop-after topo") == "topologicalSort\n");
  CHECK(completions(sandbox, "xretractor --until") == "--until-eof\n");
  CHECK(completions(sandbox, "rql run ''") == "\n");
}

TEST_CASE("the manual page has every command, and no option that the program lacks") {
  const Sandbox sandbox;
  sandbox.output("tr -d '\\\\' <'" + source_path("packaging/rql.1") + "' >page");
  std::string help;
  std::istringstream commands(completions(sandbox, "rql ''"));
  for (std::string command; commands >> command;) {
    CHECK_MESSAGE(sandbox.run("grep -E '^\\.B[IR]? " + command + "( |$)' page").code == 0, command);
    help += sandbox.output("rql " + command + " --help");
  }
  std::istringstream options(sandbox.output("grep -oE -- '--[a-z-]+' page"));
  for (std::string option; options >> option;) CHECK_CONTAINS(help, option);
}
