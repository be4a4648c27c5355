// The errors and warnings of one parse, kept until they can be given in the order of the text.
#pragma once

#include <string>
#include <vector>

#include "core/base/message_list.hpp"

namespace rql::syntax {

using Help = std::vector<std::string>;

class Messages {
public:
  /// The offset at which the file that is being read starts. The locations that are handed in count from there.
  std::uint32_t file = 0;

  void error(Location location, std::string message, Help help = {});
  /// An error whose help gives the line of the first definition.
  void redefinition(Location location, std::string message, Location first);
  void warning(Location location, std::string message, Help help = {});

  bool has_errors() const { return has_errors_; }
  /// Whether there are so many errors that parsing should stop.
  bool is_full() const { return list_.is_full(); }

  /// Reports the warnings, then throws Error(Fault::syntax) if there were errors.
  void finish(const SourceText& source, const Report& report);

private:
  struct Redefinition {
    std::size_t message;
    Location first;
  };

  Location in_query(Location location) const { return {file + location.offset, location.size}; }
  void name_first_definitions(const SourceText& source);

  MessageList list_;
  std::vector<Redefinition> redefinitions_;
  bool has_errors_ = false;
};

} // namespace rql::syntax
