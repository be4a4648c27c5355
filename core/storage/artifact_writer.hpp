// Writes the data, the segments and the NULL index of one stream.
#pragma once

#include <mutex>
#include <set>

#include "core/storage/destination.hpp"
#include "core/storage/huge_pages.hpp"
#include "core/storage/null_index.hpp"
#include "core/storage/session.hpp"

namespace rql::storage {

/// Creates the files of a stream that has no records yet. `name` is that of its data file.
void create_empty_artifact(const Output& output, const Destination& destination, const std::string& name);

class ArtifactWriter {
public:
  struct Mode {
    Publishing publishing = Publishing::staged;
    /// Otherwise each write opens its files, so that a plan may have more outputs than a process has handles.
    bool keep_open = true;
  };

  /// The empty artifact must be there already.
  ArtifactWriter(const Output& output, Destination destination, std::string name, Mode mode);

  void write(const value::Records& records);
  void finish();
  Totals totals() const;

private:
  void index(std::int64_t position, const value::Records& records);
  void flush_index();
  void write_segments(std::int64_t position, const value::Records& records);
  /// The number of the oldest segment that is kept, once there is one numbered `newest`.
  std::int64_t oldest_kept(std::int64_t newest) const;

  const Output& output_;
  Destination destination_;
  std::string name_;
  Mode mode_;
  std::size_t record_bytes_;
  std::size_t flags_;
  File data_;
  HugePages huge_pages_;
  File index_file_;

  mutable std::mutex mutex_;
  NullIndexWriter index_;
  std::set<std::int64_t> segments_{0};
};

} // namespace rql::storage
