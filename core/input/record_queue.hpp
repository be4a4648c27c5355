// The recent records of a stream, by index. Records are added at one end and let go at the other.
#pragma once

#include <mutex>

#include "core/input/batch.hpp"
#include "core/input/source.hpp"

namespace rql::input {

/// Any thread may use it.
class RecordQueue {
public:
  /// `first` is the index of the first record to come.
  explicit RecordQueue(const value::Schema& schema, std::int64_t first = 0);

  /// The indices of the records that have not been released.
  std::int64_t first() const;
  std::int64_t end() const;
  /// The memory that those take.
  std::int64_t bytes() const;

  void append(const value::Records& records);
  /// Promises that no record below this index will be read.
  void release(std::int64_t before);
  /// It copies what it reads, so records may be added meanwhile. It must not outlive the queue.
  std::unique_ptr<Cursor> cursor() const;

private:
  class Reader;

  std::int64_t kept_end() const { return first_kept_ + static_cast<std::int64_t>(kept_.size()); }

  const value::Schema schema_;
  mutable std::mutex mutex_;
  Batch kept_;
  Batch spare_;
  std::int64_t first_kept_;
  std::int64_t released_;
};

} // namespace rql::input
