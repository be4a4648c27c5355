// The latest records of a running stream, from which ad hoc statements read it.
#pragma once

#include <atomic>
#include <vector>

#include "core/engine/range.hpp"
#include "core/input/record_queue.hpp"

namespace rql::server {

/// One thread adds to it, and any may read.
class History {
public:
  /// `first` is the index of the first record to come. It keeps `bytes` of them for readers that may come later.
  History(const value::Schema& schema, std::int64_t first, std::size_t bytes);

  const input::RecordQueue& records() const { return records_; }
  /// Whether the stream has no more than those.
  bool has_ended() const { return records_.end() >= last_end_; }

  /// `last_end` is the index at which the stream ends, if that is known.
  void append(const value::Records& records, std::int64_t last_end);
  void end() { last_end_ = records_.end(); }

  struct Hold {
    std::int64_t first;
    /// The records from `first` on, which are kept until it releases them.
    std::unique_ptr<input::Source> source;
  };
  Hold hold();

private:
  class Reader;

  input::RecordQueue records_;
  std::atomic<std::int64_t> last_end_ = engine::endless;
  std::int64_t least_kept_;
  std::mutex mutex_;
  /// For each reader, the first record that it still needs.
  std::vector<std::shared_ptr<std::atomic<std::int64_t>>> needs_;
};

} // namespace rql::server
