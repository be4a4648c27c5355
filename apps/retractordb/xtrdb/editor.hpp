// Changes a stored stream a record at a time, outside any run. Records that are there are never rewritten: a
// correction goes into the shadow files.
#pragma once

#include <string>
#include <vector>

#include "core/storage/artifact.hpp"
#include "core/value/row.hpp"

namespace rql::xtrdb {

/// One entry of a NULL index.
struct IndexRun {
  bool gap = false;
  std::uint64_t length = 0;
  /// A bit for each entry of the descriptor.
  std::string flags;

  bool is_null(const storage::Descriptor& descriptor, std::size_t field) const {
    const std::size_t flag = descriptor.flag_of_field[field];
    return (flags[flag / 8] >> flag % 8 & 1) != 0;
  }
};

/// All the entries, gaps too. Throws if one does not fit the descriptor.
std::vector<IndexRun> read_index_runs(const storage::File& index, const storage::Descriptor& descriptor);

/// It looks at the files anew for each change, and refuses one while a run is writing them.
class Editor {
public:
  /// The path of a stream that has a descriptor, or of an archive of it.
  explicit Editor(std::string stream) : address_{std::move(stream)} {}

  const storage::Address& address() const { return address_; }

  /// Makes the data file and the NULL index, and the file for corrections if it is wanted, where they are missing.
  void create_missing_files(bool with_corrections) const;
  void append(const value::Row& row) const;
  /// The record must be there.
  void correct(std::int64_t position, const value::Row& row) const;
  /// Deletes every file but those that describe the stream.
  void remove_records() const;
  /// Deletes those too, unless they are shared with other archives.
  void remove() const;

private:
  storage::Address address_;
};

/// Where the NULL index is, or would be.
std::string index_path(const storage::Inventory& inventory);

/// A record as it is stored.
std::string packed(const value::Row& row, const value::Schema& schema);

} // namespace rql::xtrdb
