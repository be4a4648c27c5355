// The heading of a live source, which a sensor sends only once, and so must outlast any one reader.
//
// The host starts a new reader after each break in the source, and in each new plan. If the sender is the same, that
// reader first receives what the last one left `unused`, which is the heading. If it is another, the reader has the
// last one as `earlier`, and takes over its header unless the new sender begins with its own.
//
// Where the header changes, the reader ends, and leaves all from there on to the next.
#pragma once

#include "settings.hpp"

namespace rql::csv {

class Sender {
public:
  Sender(const SourceFile& file, const Settings& settings, const Sender* earlier);

  /// As SourceFile::receive(), but with one header, at the start.
  std::optional<std::size_t> receive(std::span<char> room);

  std::string_view unused() const { return has_new_header_ ? received_ : heading_; }

private:
  /// Passes on the whole lines that have been received, up to a new header.
  void take_lines();
  /// The first is without its line end. Gives false if it is a new header.
  bool take_line(std::string_view line, std::string_view whole);

  const SourceFile& file_;
  const Settings& settings_;
  /// Whether the declaration leaves it to a header, if one comes, to say which column is which.
  bool heeds_header_;
  /// Whether a header may come after rows.
  bool may_change_;
  /// The lines at the start that the declaration says are no records.
  std::int64_t stated_lines_;
  /// Those lines and the header, each with its line end; and the header alone, if it is heeded.
  std::string heading_;
  std::string header_;
  std::int64_t lines_ = 0;
  bool has_new_header_ = false;
  /// What has come and has not been looked at, and what has been and is not yet given.
  std::string received_;
  std::string passed_;
};

} // namespace rql::csv
