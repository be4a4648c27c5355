// What the tests of running share.
#pragma once

#include <rql/format.hpp>

#include "tests/support/sandbox.hpp"

namespace rql::test {

/// A sandbox with a plan in q.rql, and the numbers 1 to 6 in a.txt.
struct Bench : Sandbox {
  explicit Bench(std::string_view plan) {
    write("q.rql", plan);
    write("a.txt", "1 2 3 4 5 6\n");
  }

  /// The records of a stream as in "0:1,2 1:3,", with the index first.
  std::string printed(std::string_view stream, std::string_view options = {}) const {
    return on_one_line(output(format("rql run q.rql --print {} --format csv {}", stream, options)));
  }

  /// The INTEGERs in a file.
  std::string integers(std::string_view file) const {
    std::string text = output(format("od -An -v -td4 {} | xargs", file));
    return text.substr(0, text.size() - 1);
  }

  static std::string on_one_line(const std::string& csv) {
    std::string text;
    for (std::size_t start = csv.find('\n') + 1; start < csv.size(); start = csv.find('\n', start) + 1) {
      std::string line = csv.substr(start, csv.find('\n', start) - start);
      text += (text.empty() ? "" : " ") + line.replace(line.find(','), 1, ":");
    }
    return text;
  }
};

} // namespace rql::test
