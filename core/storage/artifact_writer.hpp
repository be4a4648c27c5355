// Writes the data, the segments and the NULL index of one stream.
#pragma once

#include <mutex>
#include <set>

#include "core/storage/destination.hpp"
#include "core/storage/null_index.hpp"
#include "core/storage/setup.hpp"

namespace rql::storage {

/// Creates the files of a stream that has no records yet. `name` is that of its data file.
void create_empty_artifact(const Output& output, const Destination& destination, const std::string& name);

/// What an artifact holds already.
struct Contents {
  /// The position after its last whole record.
  std::int64_t records = 0;
  /// The numbers of its segments, if it has any.
  std::set<std::int64_t> segments{0};
  /// Whether its index was written ahead of its data, as ours are. Records beyond it may then hold NULLs.
  bool is_indexed_first = false;
  /// Of a sparse stream: the index after that of its last record.
  std::int64_t next_index = 0;
};

/// What this run has written of one output.
struct Totals {
  std::int64_t records = 0;
  /// Fields, over all records, that are NULL.
  std::int64_t nulls = 0;
  /// The records that it appends to.
  std::int64_t earlier_records = 0;
};

class ArtifactWriter {
public:
  /// Writes after `earlier`, cutting off whatever a killed run left beyond it. Without that, the empty artifact must be
  /// there. Without `keep_open` each write opens its files, so that a plan may have more outputs than a process has
  /// handles.
  ArtifactWriter(const Output& output, Destination destination, std::string name, Publishing publishing, bool keep_open,
                 const std::optional<Contents>& earlier);

  void write(const value::Records& records);
  /// Completes the index.
  void finish();
  /// Reports the failed writes that some file systems hold back until now.
  void close();
  Totals totals() const;

  /// Throws if the files have been taken away. Any thread may call it, until `close`.
  void check_presence() const;

private:
  void resume(const Contents& earlier);
  void index_the_rest(const Contents& earlier);
  void index(std::int64_t position, const value::Records& records);
  void reserve_through(std::int64_t byte);
  void flush_index();
  void trim_index(bool at_the_end);
  void write_segments(std::int64_t position, const value::Records& records);
  /// The number of the oldest segment that is kept, once there is one numbered `newest`.
  std::int64_t oldest_kept(std::int64_t newest) const;

  const Output& output_;
  Destination destination_;
  std::string name_;
  std::string index_name_;
  Publishing publishing_;
  std::int64_t record_bytes_;
  std::size_t flags_;
  File data_;

  /// Guards the rest.
  mutable std::mutex mutex_;
  File index_file_;
  NullIndexWriter index_;
  Totals totals_;
  std::int64_t reserved_bytes_ = 0;
  std::set<std::int64_t> segments_{0};
  /// The size of the index when trimming it was last considered, and whether that has ever been done.
  std::int64_t considered_bytes_ = 0;
  bool trimmed_ = false;
};

} // namespace rql::storage
