// Writes the files of one DUMP rule.
#pragma once

#include <deque>
#include <span>

#include "core/storage/destination.hpp"
#include "core/storage/null_index.hpp"
#include "core/storage/setup.hpp"

namespace rql::storage {

/// What it takes to keep a dump's NULLs and times beside its bare records.
struct DumpNotes {
  /// Of the stream's NULL index, and how many of those are for slots.
  std::size_t flags = 0;
  std::size_t slots = 0;
  Fraction interval = 1;
  /// Add it to an index to get the one that the user is shown.
  std::int64_t index_offset = 0;
};

class DumpWriter {
public:
  /// `firings` is the number of those that earlier runs had.
  DumpWriter(const DumpRule& rule, Destination destination, std::int64_t firings, std::optional<DumpNotes> notes)
      : rule_(rule), destination_(std::move(destination)), firings_(firings), notes_(notes) {}

  /// As Session::dump().
  void feed(const value::Records& past, const value::Records& records, std::span<const std::int64_t> firings);

private:
  /// A file that still waits for records.
  struct Dump {
    /// Which of the run's firings made it.
    std::int64_t firing = 0;
    /// The indexes of its first record, and of the one after its last.
    std::int64_t begin = 0;
    std::int64_t end = 0;
    /// Those of the records that it has so far.
    NullRuns nulls;
  };

  void start(std::int64_t trigger, const value::Records& past, const value::Records& records);
  /// Writes those of the records that belong in the dump.
  void copy(const File& file, Dump& dump, const value::Records& records) const;

  const DumpRule& rule_;
  Destination destination_;
  std::int64_t firings_;
  std::optional<DumpNotes> notes_;
  /// Oldest first.
  std::deque<Dump> unfinished_;
};

} // namespace rql::storage
