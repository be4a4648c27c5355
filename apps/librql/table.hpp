// Records taken apart into an array for each field, for the caller to keep.
#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "apps/librql/stream.hpp"

namespace rql::api {

class Table : public RqlTable {
public:
  /// An empty one, whose first record is to have this index.
  Table(std::shared_ptr<const Stream> of_stream, std::int64_t first_index);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  /// The index after the last record. Not while records are being put.
  std::int64_t end() const { return first + count; }

  /// Makes room for so many records in all, which spares growing step by step.
  void reserve(std::int64_t records);
  /// Threads may put records at once and in any order, so long as no gap is left in the end.
  void put(const value::Records& records);
  /// For records that are not consecutive.
  void set_indices(std::vector<std::int64_t> all);
  /// Gives back the room that was not needed.
  void trim();

private:
  /// Whether the arrays can take these records as they are.
  bool has_room_for(const value::Records& records) const;
  void make_room_for(const value::Records& records);
  void resize(std::int64_t records);
  void copy(const value::Records& records) const;

  std::shared_ptr<const Stream> stream_;
  std::size_t record_bytes_;
  std::size_t slots_;
  /// Shared while records are copied in, and exclusive while arrays are made or moved.
  std::shared_mutex mutex_;
  std::mutex count_mutex_;
  std::int64_t capacity_ = 0;
  /// By field, from malloc, which can grow a large block without copying it.
  std::vector<void*> values_;
  std::vector<std::uint8_t*> nulls_;
  std::vector<std::int64_t> indices_;
};

} // namespace rql::api
