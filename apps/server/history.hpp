// The latest records of a running stream, from which ad hoc statements read it. Only the thread of the ticks uses one.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "core/engine/range.hpp"
#include "core/input/batch.hpp"
#include "core/input/source.hpp"

namespace rql::server {

class History {
public:
  /// `first` is the index of the first record to come. It keeps `bytes` of them for readers that may come later.
  History(const value::Schema& schema, std::int64_t first, std::size_t bytes);

  /// The indices of the records that it holds.
  std::int64_t first() const { return older_first_; }
  std::int64_t end() const { return older_first_ + static_cast<std::int64_t>(older_.size() + newer_.size()); }
  /// The index at which the stream ends, if that is known.
  std::int64_t last_end() const { return last_end_; }
  std::size_t record_bytes() const { return older_.record_bytes(); }

  void append(const value::Records& records, std::int64_t last_end);

  /// A source of the records from first() on, which are kept until it releases them. Any thread may destroy it.
  std::unique_ptr<input::Source> reader();

private:
  class Reader;

  /// Two batches, so that forgetting never moves a record: once nobody needs the older, the newer takes its place.
  input::Batch older_;
  input::Batch newer_;
  std::int64_t older_first_;
  std::int64_t last_end_ = engine::endless;
  std::int64_t least_kept_;
  /// For each reader, the first record that it still needs.
  std::vector<std::shared_ptr<std::atomic<std::int64_t>>> needs_;
};

} // namespace rql::server
