// Diagnostics and diffs.
#include <random>

#include "core/base/source_text.hpp"
#include "core/present/diagnostics.hpp"
#include "core/present/diff.hpp"
#include "tests/support/sandbox.hpp"

using namespace rql;
using present::diff;
using present::render;

namespace {

Diagnostic at_word(const std::string& text, const std::string& word) {
  const Location location = {static_cast<std::uint32_t>(text.find(word)), static_cast<std::uint32_t>(word.size())};
  return {Severity::error, SourceText{"q.rql", text}.place(location), "wrong"};
}

/// Applies a diff, checking each line number and each old line that it gives.
std::string patched(const std::vector<std::string>& lines, std::string_view hunks) {
  std::string result;
  std::size_t next = 0;
  while (!hunks.empty()) {
    const std::string line(hunks.substr(0, hunks.find('\n') + 1));
    hunks.remove_prefix(line.size());
    if (line[0] == '@') {
      while (next + 1 < std::stoul(line.substr(4))) result += lines.at(next++);
      continue;
    }
    if (line[0] != '+') CHECK(lines.at(next++) == line.substr(1));
    if (line[0] != '-') result += line.substr(1);
  }
  while (next < lines.size()) result += lines[next++];
  return result;
}

std::string joined(const std::vector<std::string>& lines) { return patched(lines, ""); }

} // namespace

TEST_CASE("a diagnostic shows its place, line and help") {
  Diagnostic diagnostic = at_word("\n\n\nSELECT core1[0] STREAM result\n", "core1[0]");
  diagnostic.help = {"try this"};
  CHECK(render(diagnostic, false) == "q.rql:4:8: error: wrong\n"
                                     "    4 | SELECT core1[0] STREAM result\n"
                                     "      |        ^~~~~~~~\n"
                                     "      = help: try this\n");
  CHECK_CONTAINS(render(diagnostic, true), "\x1b[1;31merror:\x1b[0m");
  CHECK(present::render_json(diagnostic) == R"({"severity":"error","file":"q.rql","line":4,"column":8,"end_column":16,)"
                                            R"("message":"wrong","help":["try this"]})"
                                            "\n");
  CHECK(render({Severity::note, {}, "plain"}, false) == "note: plain\n");
  CHECK(render({Severity::warning, {"f", 7}, "no column"}, false) == "f:7: warning: no column\n");
  CHECK(render(at_word(std::string(123'455, '\n') + "x", "x"), false).ends_with("\n 123456 | x\n        | ^\n"));
}

TEST_CASE("the caret stays under its place, whatever the line holds") {
  CHECK(render(at_word("\tx", "x"), false).ends_with("|     x\n      |     ^\n"));
  CHECK(render(at_word("漢e\u0301 字", "字"), false).ends_with("| 漢e\u0301 字\n      |     ^~\n"));
  CHECK(render(at_word("\x1b\xff\u202e x", "x"), false)
            .ends_with("| \\x1b\\xff\\u{202e} x\n      |                  ^\n"));
}

TEST_CASE("a message cannot drive a terminal or break JSON") {
  const Diagnostic diagnostic = {Severity::error, {"a\nb"}, "\x1b[2J\"\xff"};
  CHECK(render(diagnostic, false) == "a\\x0ab: error: \\x1b[2J\"\\xff\n");
  CHECK_CONTAINS(present::render_json(diagnostic), R"("file":"a\nb","message":"\\x1b[2J\"\\xff")");
}

TEST_CASE("a diff has three lines of context") {
  CHECK(diff("a\n", "a\n").empty());
  CHECK(diff("", "a\n") == "@@ -0,0 +1,1 @@\n+a\n");
  CHECK(diff("1\n2\n3\n4\n5\n6\n7\n8\n9\n0\n", "1\nx\n3\n4\n5\n6\n7\n8\n9\n0\ny\n") ==
        "@@ -1,5 +1,5 @@\n 1\n-2\n+x\n 3\n 4\n 5\n@@ -8,3 +8,4 @@\n 8\n 9\n 0\n+y\n");
}

TEST_CASE("applying a diff gives the new text") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const unsigned size = trial < 4 ? 3000 : random() % 60;
    const unsigned variety = trial % 2 == 0 ? 3 : 2 * size + 1;
    const auto any_line = [&] { return std::to_string(random() % variety) + "\n"; };
    std::vector<std::string> before;
    std::string after;
    while (before.size() < size) {
      before.push_back(any_line());
      if (random() % 10 != 0) after += before.back();
      if (random() % 10 == 0) after += any_line();
    }
    CHECK(patched(before, diff(joined(before), after)) == after);
  }
}
