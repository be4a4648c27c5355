// The messages of one pass: placed in the source, not repeated for each instance of a generator, and kept few.
#pragma once

#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "core/base/message_list.hpp"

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
  std::vector<Diagnostic> finish(const Report& report) { return list_.finish(source_, report); }

private:
  const SourceText& source_;
  MessageList list_;
  std::set<std::tuple<std::uint32_t, Severity, std::string>> seen_;
  /// The message that help goes to; none if the last one was left out.
  std::optional<std::size_t> last_;
};

} // namespace rql::host
