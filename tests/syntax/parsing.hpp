// Parsing small texts, and reading the results back as text.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "core/plan/streams.hpp"
#include "core/present/listing.hpp"
#include "core/present/programs.hpp"
#include "core/syntax/parser.hpp"
#include "tests/support/sandbox.hpp"

namespace rql::test {

inline plan::Plan parse(const std::string& text) { return syntax::parse({"q.rql", text}, {}); }
inline std::string listed(const std::string& text) { return present::listing(parse(text)); }

/// One "LINE:COLUMN message (help)" a line: the warnings, then the errors.
inline std::string messages(const std::string& text) {
  std::string all;
  const auto add = [&all](const Diagnostic& diagnostic) {
    all += std::to_string(diagnostic.place.line) + ":" + std::to_string(diagnostic.place.column) + " ";
    all += (diagnostic.severity == Severity::warning ? "warning: " : "") + diagnostic.message;
    for (const std::string& help : diagnostic.help) all += " (" + help + ")";
    all += "\n";
  };
  try {
    syntax::parse({"q.rql", text}, add);
  } catch (const Error& error) {
    CHECK(error.fault() == Fault::syntax);
    for (const Diagnostic& diagnostic : error.diagnostics()) add(diagnostic);
  }
  return all;
}

/// Each text must get exactly one message, which holds the given part.
inline void check_all(std::initializer_list<std::pair<std::string, const char*>> cases) {
  for (const auto& [text, part] : cases) {
    CAPTURE(text);
    const std::string said = messages(text);
    CHECK_CONTAINS(said, part);
    CHECK(std::ranges::count(said, '\n') == 1);
  }
}

inline std::string with_item(const std::string& item) { return "SELECT " + item + " STREAM q FROM a"; }
inline std::string with_from(const std::string& from) { return "SELECT * STREAM q FROM " + from; }
inline std::string with_condition(const std::string& condition) {
  return with_from("a") + "\nRULE r ON q WHEN " + condition + " DO DUMP 0 TO 1";
}

inline std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

} // namespace rql::test
