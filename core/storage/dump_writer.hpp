// Writes the files of one DUMP rule.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "core/storage/destination.hpp"
#include "core/storage/setup.hpp"

namespace rql::storage {

class DumpWriter {
public:
  /// `firings` is the number of those that earlier runs had.
  DumpWriter(const DumpRule& rule, Destination destination, std::int64_t firings)
      : rule_(rule), destination_(std::move(destination)), firings_(firings) {}

  /// Takes the stream's next records, and the ascending indexes of those on which the rule fired.
  void feed(const value::Records& records, std::span<const std::int64_t> firings);

private:
  /// A file that still waits for records.
  struct Dump {
    /// Which of the run's firings made it.
    std::int64_t firing = 0;
    /// The indexes of its first record, and of the one after its last.
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  void start(std::int64_t trigger, const value::Records& records);
  /// Writes those of the records that belong in the dump.
  void copy(const File& file, const Dump& dump, const value::Records& records) const;
  void remember(const value::Records& records);

  const DumpRule& rule_;
  Destination destination_;
  std::int64_t firings_;
  /// Oldest first.
  std::deque<Dump> unfinished_;
  /// The latest records shown: at least as many as a dump reaches back, if there were that many.
  std::vector<std::byte> history_;
};

} // namespace rql::storage
