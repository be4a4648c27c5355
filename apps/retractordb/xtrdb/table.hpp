// What xtrdb has open: a stored stream, a declaration's source, or a stream in memory.
#pragma once

#include <functional>
#include <memory>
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

/// A record as it is stored.
std::string packed(const value::Row& row, const value::Schema& schema);

/// Records are named by position. A change that makes no sense for its kind throws an Error.
class Table {
public:
  using Visit = std::function<void(std::int64_t position, const value::Row& row)>;

  explicit Table(storage::Inventory inventory) : inventory_(std::move(inventory)) {}
  virtual ~Table() = default;

  const storage::Descriptor& descriptor() const { return inventory_.descriptor; }
  const value::Schema& schema() const { return descriptor().fields; }
  /// Where its NULL index is, or would be.
  std::string index_path() const;

  /// The position after its last record.
  virtual std::int64_t size() = 0;
  /// Shows those of these records that are still there, in order.
  virtual void read(storage::Positions range, const Visit& visit) = 0;
  /// Makes a source take its next record.
  virtual void advance() {}

  virtual void append(const value::Row& row) = 0;
  virtual void correct(std::int64_t position, const value::Row& row) = 0;
  virtual void purge() = 0;
  /// Deletes its files. A source's own file is not among them.
  virtual void drop();

private:
  storage::Inventory inventory_;
};

/// `path` is that of a stream with a descriptor. The profile applies if the descriptor has no TYPE.
std::unique_ptr<Table> open_table(const std::string& path, Profile profile, const Report& report);

std::optional<Profile> profile_named(std::string_view name);

} // namespace rql::xtrdb
