// The messages of one pass: placed in the source, not repeated for each instance of a generator, and kept few.
#pragma once

#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "core/base/source_text.hpp"

namespace rql::host {

class PassMessages {
public:
  /// Thrown by add() instead of taking one error too many.
  struct Enough {};

  explicit PassMessages(const SourceText& source) : source_(source) {}

  /// An empty location stands for the whole file.
  void add(Severity severity, Location location, std::string_view message);
  void add_help(std::string_view help);

  /// Reports the warnings and notes, and gives the errors. Both come in the order of the source.
  std::vector<Diagnostic> finish(const Report& report);

private:
  struct Entry {
    Location location;
    Diagnostic diagnostic;
  };

  const SourceText& source_;
  std::vector<Entry> entries_;
  std::set<std::tuple<std::uint32_t, Severity, std::string>> seen_;
  bool last_was_kept_ = false;
  std::int64_t errors_ = 0;
  std::int64_t warnings_ = 0;
};

} // namespace rql::host
