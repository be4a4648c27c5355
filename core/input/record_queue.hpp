// The recent records of a stream, by index. Records are added at one end and let go at the other.
//
// They lie in chunks. A chunk that is full never changes, so it is handed in and read without a copy. Records that come
// a few at a time are gathered in the last chunk, which may move as it grows and is therefore copied from.
#pragma once

#include <deque>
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
  /// The same, but it may keep the batch's memory and leave other memory in its place.
  void take(Batch& batch);
  /// Promises that no record below this index will be read.
  void release(std::int64_t before);
  /// Records may be added while it reads. It must not outlive the queue.
  std::unique_ptr<Cursor> cursor() const;

private:
  class Reader;

  struct Chunk {
    std::int64_t first;
    Batch records;

    std::int64_t end() const { return first + std::ssize(records); }
  };

  /// Needs the lock.
  Batch& add_chunk();

  const value::Schema schema_;
  const std::int64_t record_bytes_;
  mutable std::mutex mutex_;
  std::deque<Chunk> chunks_;
  /// The memory of chunks that were let go, which is still in the cache and costs no page faults.
  std::vector<Batch> spares_;
  std::int64_t end_;
  std::int64_t released_;
};

/// The base of sources that can be read only in order. It keeps the records that may still be wanted.
class SequentialSource : public Source {
public:
  SequentialSource(const value::Schema& schema, std::string path)
      : path_(std::move(path)), fetched_(schema), kept_(schema) {}

  Supply reach(std::int64_t wanted) final;
  std::unique_ptr<Cursor> cursor() final { return kept_.cursor(); }
  bool is_sequential() const final { return true; }
  void release(std::int64_t before) final { kept_.release(before); }

protected:
  enum class Flow { flowing, blocked, ended };

  /// Appends the next records to an empty batch: no more than `most`, and perhaps none.
  virtual Flow fetch(std::size_t most, Batch& batch) = 0;
  /// The index of the next record to be fetched.
  std::int64_t next() const { return supply_.count; }
  bool has_ended() const { return supply_.ended; }
  std::int64_t first_kept() const { return kept_.first(); }

private:
  std::string path_;
  Supply supply_;
  Batch fetched_;
  RecordQueue kept_;
};

} // namespace rql::input
