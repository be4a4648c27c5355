// Records in arrays of their own, for the caller to keep.
#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <vector>

#include <rql/clock.hpp>

#include "apps/librql/result_memory.hpp"
#include "apps/librql/stream.hpp"
#include "core/input/arrays.hpp"

namespace rql::api {

/// A view of a caller's matrices, which hold every slot in order.
input::Arrays arrays_of(std::int64_t records, std::span<const RqlMatrix> matrices);

class Table : public RqlTable {
public:
  enum class Form {
    /// Each field is one array.
    fields,
    /// Each group of fields lies in the order in which its first records come, so that they need no transposing.
    matrices
  };

  /// An empty one, whose first record is to have this index.
  Table(std::shared_ptr<const Stream> of_stream, std::int64_t first_index, Form form = Form::fields);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  /// The index after the last record. Not while records are being put.
  std::int64_t end() const { return first + count; }

  /// Says how many records there will be in all, which spares growing step by step. Any thread may call it.
  void expect(std::int64_t records) { expected_ = records; }
  /// Threads may put records at once and in any order, so long as no gap is left in the end.
  void put(const value::Columns& records);
  /// For records that are not consecutive. Gives room for the indices of so many more, for the caller to fill in.
  std::span<std::int64_t> add_indices(std::size_t records);
  /// The clock is for indices that are `offset` higher than the table's.
  void set_clock(const Clock& clock, std::int64_t offset = 0);
  /// Gives back room that was not needed, and fills in what the caller reads. Nothing may be put after it.
  void trim();

private:
  struct Group;

  /// Copies the records, unless an array must first be made or moved.
  bool try_to_copy(const value::Columns& records);
  void make_room_for(const value::Columns& records);
  void list_fields();

  std::shared_ptr<const Stream> stream_;
  Form form_;
  /// Shared while records are copied in, and exclusive while arrays are made or moved.
  std::shared_mutex mutex_;
  std::atomic<std::int64_t> expected_ = 0;
  std::int64_t capacity_ = 0;
  std::vector<Group> groups_;
  ResultMemory indices_;
  std::size_t indexed_ = 0;

  // What the members of RqlTable point to.
  std::vector<RqlStretch> stretches_;
  std::vector<RqlMatrix> matrices_;
  std::vector<void*> values_;
  std::vector<std::uint8_t*> nulls_;
};

} // namespace rql::api
