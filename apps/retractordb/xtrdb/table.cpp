#include "apps/retractordb/xtrdb/table.hpp"

#include <poll.h>

#include <fmt/core.h>

#include "core/input/declared_source.hpp"
#include "core/input/live.hpp"
#include "core/storage/names.hpp"

namespace rql::xtrdb {
namespace {

class StoredTable final : public Table {
public:
  StoredTable(storage::Inventory inventory, const std::string& path, bool with_corrections, Report report)
      : Table(std::move(inventory)), editor_(path), with_corrections_(with_corrections), report_(std::move(report)) {}

  std::int64_t size() override { return artifact().positions().end; }

  void read(storage::Positions range, const Visit& visit) override {
    storage::Artifact stored = artifact();
    stored.read(range, [&](const value::Records& records) {
      for (std::size_t i = 0; i < records.count; ++i)
        visit(records.first + static_cast<std::int64_t>(i), value::row_of(records, schema(), i));
    });
  }

  void append(const value::Row& row) override {
    artifact();
    editor_.append(row);
  }

  void correct(std::int64_t position, const value::Row& row) override { editor_.correct(position, row); }

  void purge() override {
    editor_.remove_records();
    editor_.create_missing_files(with_corrections_);
  }

  void drop() override { editor_.remove(); }

private:
  /// Opened for each command, since the one before may have changed the files.
  storage::Artifact artifact() const {
    if (storage::take_inventory(editor_.address()).descriptor.fields != schema())
      throw Error(Fault::run, fmt::format("'{}' has changed its fields; open it again", editor_.address().stream));
    return {editor_.address(), report_};
  }

  Editor editor_;
  bool with_corrections_;
  Report report_;
};

class MemoryTable : public Table {
public:
  using Table::Table;

  std::int64_t size() override { return std::ssize(rows_); }

  void read(storage::Positions range, const Visit& visit) override {
    for (std::int64_t at = range.begin; at < std::min(range.end, size()); ++at) visit(at, rows_[at]);
  }

  void append(const value::Row& row) override { rows_.push_back(row); }
  void correct(std::int64_t position, const value::Row& row) override { rows_[position] = row; }
  void purge() override { rows_.clear(); }

private:
  std::vector<value::Row> rows_;
};

/// Its records are those that it has taken from the source so far.
class SourceTable final : public MemoryTable {
public:
  SourceTable(const storage::Inventory& inventory, Report report)
      : MemoryTable(inventory), stream_(inventory.stream), report_(std::move(report)) {}

  void advance() override {
    constexpr int patience_milliseconds = 1000;
    input::Source& source = opened().source();
    pollfd live{source.live() != nullptr ? source.live()->feed().descriptor() : -1, POLLIN, 0};
    while (source.reach(size() + 1).count <= size())
      if (live.fd < 0 || ::poll(&live, 1, patience_milliseconds) <= 0)
        throw Error(Fault::run, fmt::format("the source of '{}' has no record ready", stream_));
    MemoryTable::append(value::row_of(source.cursor()->read(size(), 1), schema(), 0));
    source.release(size());
    source_->bad_values().settle(size());
  }

  void append(const value::Row& /*row*/) override { refuse(); }
  void correct(std::int64_t /*position*/, const value::Row& /*row*/) override { refuse(); }
  void purge() override { refuse(); }

private:
  [[noreturn]] void refuse() const {
    throw Error(Fault::run, fmt::format("'{}' is a declaration, and its source can only be read", stream_));
  }

  /// Not before it is read, so that the descriptor can be shown when the source is gone.
  input::DeclaredSource& opened() {
    if (source_) return *source_;
    host::Declaration declaration{stream_, schema(), 1, descriptor().reference.value_or("")};
    declaration.with.push_back({.name = "format", .text = descriptor().kind() == "TEXTSOURCE" ? "text" : "binary"});
    return source_.emplace(std::move(declaration), input::AtEnd::wrap, input::OnBadValue::warn, no_readers_, report_);
  }

  std::string stream_;
  Report report_;
  host::Readers no_readers_;
  std::optional<input::DeclaredSource> source_;
};

} // namespace

std::string Table::index_path() const {
  if (!inventory_.data_path.empty()) return xtrdb::index_path(inventory_);
  return storage::joined(storage::split_path(inventory_.descriptor_file.path).first,
                         inventory_.stream + storage::index_suffix);
}

void Table::drop() { storage::remove_file(inventory_.descriptor_file.path); }

std::optional<Profile> profile_named(std::string_view name) {
  for (const Profile profile :
       {Profile::standard, Profile::memory, Profile::direct, Profile::posix, Profile::posix_shadowed, Profile::generic})
    if (name == name_of(profile)) return profile;
  return std::nullopt;
}

std::unique_ptr<Table> open_table(const std::string& path, Profile profile, const Report& report) {
  storage::Inventory inventory = storage::take_inventory({path});
  const std::string kind = inventory.descriptor.kind();
  if (kind == "TEXTSOURCE" || kind == "DEVICE") return std::make_unique<SourceTable>(inventory, report);
  if (inventory.descriptor.type) profile = profile_named(kind).value_or(profile);
  if (profile == Profile::memory) return std::make_unique<MemoryTable>(std::move(inventory));

  // An archive that is not there is a slip, and making it would stand in the way of the run that is to bear its number.
  if (inventory.archive && inventory.absence) throw Error(Fault::io, {*inventory.absence});
  if (!inventory.archive) Editor(path).create_missing_files(storage::has_corrections(profile));
  return std::make_unique<StoredTable>(std::move(inventory), path, storage::has_corrections(profile), report);
}

} // namespace rql::xtrdb
