// Something that may happen to many rows. The user hears of the first at once, and of their number at the end.
#pragma once

#include <utility>

#include <rql/source_file.hpp>

namespace rql::csv {

class Tally {
public:
  /// `total` has a {} for the number.
  Tally(const SourceFile& file, std::string_view total) : file_(file), total_(total) {}

  void add(std::string_view first, const FilePosition& position) {
    if (count_++ == 0) file_.note(first, position);
  }

  void finish() {
    if (const std::int64_t count = std::exchange(count_, 0); count > 1) file_.note(format(total_, count));
  }

private:
  const SourceFile& file_;
  std::string_view total_;
  std::int64_t count_ = 0;
};

} // namespace rql::csv
