// Any number of records, reduced to what a picture can show: the least and the greatest value in each stretch of time.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "core/value/records.hpp"

namespace rql::present {

struct Bucket {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  /// The records that are NULL, infinite or not a number.
  std::int64_t missing = 0;

  bool has_values() const { return low <= high; }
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
  /// In the record, in bytes.
  std::size_t offset = 0;
  std::vector<Bucket> buckets = {};
  Occurrences values = {};
  Occurrences ones = {};
  /// Whether every value is 0 or 1.
  bool is_flag = true;
};

/// A trace without buckets for each numeric slot.
std::vector<Trace> traces_of(const value::Schema& schema);

class Envelope {
public:
  /// For `count` records from index `first`, of which there is at least one.
  Envelope(const value::Schema& schema, std::vector<Trace> traces, std::int64_t first, std::int64_t count,
           std::int64_t most_buckets);

  void add(const value::Records& records);

  const std::vector<Trace>& traces() const { return traces_; }
  std::int64_t first() const { return first_; }
  std::int64_t count() const { return count_; }
  /// The records in each bucket but the last, which may have fewer.
  std::int64_t bucket_size() const { return bucket_size_; }

private:
  template <class T>
  void add_as(Trace& trace, const value::Records& records) const;

  std::vector<Trace> traces_;
  std::size_t record_bytes_;
  std::size_t slots_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t bucket_size_;
};

} // namespace rql::present
