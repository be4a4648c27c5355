// What there is to say of a run when it is over.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rql::run {

struct Summary {
  struct Stored {
    std::string stream;
    std::int64_t records;
    std::int64_t nulls;
    std::string location;
    /// Those that the run appended to.
    std::int64_t earlier_records = 0;
    /// If so, it is nothing unusual for it to have no record.
    bool is_sparse = false;
  };
  struct Exported {
    std::string stream;
    std::int64_t records;
    std::string path;
  };
  struct Count {
    std::string name;
    std::int64_t count;
  };

  std::vector<Stored> stored;
  std::vector<Exported> exported;
  /// By source, leaving out those that had none.
  std::vector<Count> bad_values;
  /// The sources that ended and started again, each with the records in its file.
  std::vector<Count> wrapped;
  /// By stream: the input records after its last whole block of EVERY.
  std::vector<Count> left_over;
  /// The lines that a paced run dropped, because they were not read in time.
  std::int64_t unprinted = 0;
  /// By rule, as "RULE on STREAM".
  std::vector<Count> firings;
  /// The streams in which arithmetic overflowed to NULL.
  std::vector<std::string> overflowed;
  /// Whether the run was stopped before its end.
  bool cut_short = false;
  /// Whether it had a live source, so that stopping it was a usual way to end it.
  bool is_recording = false;
};

} // namespace rql::run
