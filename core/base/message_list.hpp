// Messages about one source text, held to the limit on their number and given in the order of the text.
#pragma once

#include <optional>
#include <vector>

#include "core/base/source_text.hpp"

namespace rql {

class MessageList {
public:
  /// Gives the message's index, or none if there are too many of its severity. No location stands for the whole file.
  std::optional<std::size_t> add(std::optional<Location> location, Diagnostic diagnostic);
  void add_help(std::size_t index, std::string help) { entries_[index].diagnostic.help.push_back(std::move(help)); }

  /// Whether an error has been left out.
  bool is_full() const;

  /// Reports the warnings and notes, and gives the errors.
  std::vector<Diagnostic> finish(const SourceText& source, const Report& report);

private:
  struct Entry {
    std::optional<Location> location;
    Diagnostic diagnostic;
  };

  std::vector<Entry> entries_;
  std::int64_t errors_ = 0;
  std::int64_t warnings_ = 0;
};

} // namespace rql
