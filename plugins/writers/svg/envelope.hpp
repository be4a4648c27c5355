// Any number of records, reduced to what a picture can show: the least and the greatest value in each span of time.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <rql/export_file.hpp>

namespace rql::svg {

/// The rows from `begin` to `end` of a batch, which have consecutive indices.
struct Rows {
  const RecordBatch& batch;
  std::size_t begin;
  std::size_t end;
  /// Of the first, in intervals from the first record of the picture.
  std::int64_t position;
};

struct Bucket {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  /// The records that are NULL, infinite or not a number.
  std::int64_t missing = 0;
  /// For a trace that holds the starts of runs: whether one of those covers any of it.
  bool is_in_run = false;

  bool has_values() const { return low <= high; }
  Bucket with(const Bucket& other) const {
    return {std::min(low, other.low), std::max(high, other.high), missing + other.missing,
            is_in_run || other.is_in_run};
  }
};

/// How many records have some property, and how many unbroken runs they make.
struct Occurrences {
  std::int64_t records = 0;
  std::int64_t runs = 0;
  bool is_in_run = false;

  void add(bool has_it) {
    records += has_it ? 1 : 0;
    runs += has_it && !is_in_run ? 1 : 0;
    is_in_run = has_it;
  }

  /// Whether they are at most one in `rarity` of all records, and stand alone or nearly so, as beats do.
  bool are_scattered(std::int64_t all, std::int64_t rarity) const {
    return records > 0 && rarity * records <= all && records <= 3 * runs;
  }
};

/// One numeric slot of a stream.
struct Trace {
  std::string name;
  Type type = Type::none;
  std::size_t slot = 0;
  std::vector<Bucket> buckets = {};
  Occurrences values = {};
  Occurrences ones = {};
  /// Whether every value is 0 or 1.
  bool is_flag = true;
  /// Whether each value so far is the time at which a run began that ends at its own record, as after
  /// `first(time()) AS start ... WHILE`. The writer sets it for a field with such a name.
  bool holds_starts = false;
  /// The index at which the last of those runs ended.
  std::int64_t end_of_run = -1;

  /// The index at which the run began that ends in this row, if the row has a value that can mean that.
  std::optional<std::int64_t> start_of_run(const RecordBatch& batch, std::size_t row, double interval) const;
};

/// The records in each of at most `most` equal spans that cover `count`.
inline std::int64_t span_for(std::int64_t count, std::int64_t most) { return (count - 1) / most + 1; }

class Envelope {
public:
  /// If more records come than are `expected`, neighbouring buckets are merged as often as it takes.
  Envelope(std::vector<Trace> traces, std::int64_t expected, std::int64_t most_buckets, double interval)
      : traces_(std::move(traces)), interval_(interval), most_buckets_(most_buckets),
        bucket_size_(span_for(expected, most_buckets)) {}

  void add(const Rows& rows);

  const std::vector<Trace>& traces() const { return traces_; }
  /// The intervals that it covers.
  std::int64_t count() const { return count_; }
  /// The records in each bucket but the last, which may have fewer.
  std::int64_t bucket_size() const { return bucket_size_; }

private:
  template <class T>
  void add_as(Trace& trace, const Rows& rows) const;

  void add_runs(Trace& trace, const Rows& rows) const;

  std::vector<Trace> traces_;
  double interval_;
  std::int64_t most_buckets_;
  std::int64_t bucket_size_;
  std::int64_t count_ = 0;
};

} // namespace rql::svg
