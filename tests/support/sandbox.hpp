// A scratch folder in which tests use the product as a user would.
#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

namespace rql::test {

/// Absolute paths into the build tree and the source tree.
std::string build_path(std::string_view relative = {});
std::string source_path(std::string_view relative = {});

struct Outcome {
  /// The exit code, or 128 plus the signal that ended the command.
  int code = 0;
  std::string out;
  std::string err;
};

class Sandbox {
public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  std::string path(std::string_view relative = {}) const;
  /// Creates missing folders on the way.
  void write(std::string_view relative, std::string_view content) const;
  std::string read(std::string_view relative) const;
  bool exists(std::string_view relative) const;

  /// Runs a bash command here, with the programs on the PATH, a TMPDIR of its own and nothing on standard input.
  Outcome run(std::string_view command) const;
  /// Requires every command of the script and of its pipelines to succeed, and gives its standard output. Bash exempts
  /// what `if`, `!`, `&&` or `||` tests, so write `a; b` for steps, and `a || echo $?` for a failure.
  std::string output(std::string_view command) const;

private:
  std::string root_;
};

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

} // namespace rql::test

#define CHECK_CONTAINS(text, part)                                                                                     \
  CHECK(doctest::String(std::string(text).c_str()) == doctest::Contains(std::string(part).c_str()))
