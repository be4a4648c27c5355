#include "apps/retractordb/xtrdb/table.hpp"

#include <algorithm>

#include <fcntl.h>
#include <poll.h>

#include <fmt/core.h>

#include "core/input/declared_source.hpp"
#include "core/input/live.hpp"
#include "core/storage/journal.hpp"
#include "core/storage/locks.hpp"
#include "core/storage/names.hpp"
#include "core/storage/null_index.hpp"

namespace rql::xtrdb {

using namespace storage;

namespace {

/// The path of one of an artifact's files: the suffix goes before that of an archive.
std::string companion(const std::string& data_path, const std::string& suffix) {
  const auto [live, archive] = split_archive_suffix(data_path);
  return live + suffix + archive;
}

std::string index_of(const Inventory& inventory) { return companion(inventory.data_path, index_suffix); }

/// The files of a stream, with no run at them for as long as this lasts.
class HeldFiles {
public:
  explicit HeldFiles(const Address& address) {
    const auto [directory, name] = split_path(take_inventory(address).data_path);
    directory_ = File(directory, O_RDONLY | O_DIRECTORY);
    if (lock_names(directory_, {name + index_suffix}))
      throw Error(Fault::run, fmt::format("'{}' is being written by a run", address.stream));
    recover(split_path(address.stream).first);
    inventory = take_inventory(address);
    record_bytes = static_cast<std::int64_t>(value::record_bytes(inventory.descriptor.fields));
    if (record_bytes == 0) throw Error(Fault::run, fmt::format("the records of '{}' take no room", address.stream));
    capacity =
        inventory.pieces.empty() ? inventory.descriptor.retention.value_or(Retention{}).capacity : inventory.capacity;
  }

  std::string piece_path(std::int64_t position) const {
    return companion(inventory.data_path, capacity == 0 ? "" : segment_name("", position / capacity));
  }
  std::int64_t offset_of(std::int64_t position) const {
    return (capacity == 0 ? position : position % capacity) * record_bytes;
  }

  Inventory inventory;
  std::int64_t record_bytes = 0;
  /// The records in a segment, or 0.
  std::int64_t capacity = 0;

private:
  File directory_;
};

std::string count_bytes(std::uint64_t count) { return {reinterpret_cast<const char*>(&count), sizeof count}; }

std::string index_entry(const IndexRun& run, const Descriptor& descriptor) {
  return std::string(1, run.gap ? '\1' : '\0') + count_bytes(run.length) + count_bytes(descriptor.flags) + run.flags;
}

std::string null_flags(const value::Row& row, const Descriptor& descriptor) {
  std::string flags((descriptor.flags + 7) / 8, '\0');
  std::size_t slot = 0;
  for (std::size_t field = 0; field < descriptor.fields.size(); slot += descriptor.fields[field++].count)
    if (const std::size_t flag = descriptor.flag_of_field[field]; value::is_null(row[slot]))
      flags[flag / 8] = static_cast<char>(flags[flag / 8] | 1 << flag % 8);
  return flags;
}

/// An entry that was cut short is written over.
void append_entry(const std::string& path, const std::string& entry) {
  File file(path, O_WRONLY | O_CREAT);
  file.write_at(file.status().size / std::ssize(entry) * std::ssize(entry), entry);
  file.close();
}

/// The index may say nothing of the last records, or tell of some that never reached the data.
void index_one_more(const Inventory& inventory, std::uint64_t records, const std::string& flags) {
  File file(index_of(inventory), O_RDWR | O_CREAT);
  std::vector<IndexRun> runs;
  for (IndexRun& run : read_index_runs(file, inventory.descriptor)) {
    if (!run.gap) records -= run.length = std::min(run.length, records);
    if (run.length > 0) runs.push_back(std::move(run));
  }
  for (const IndexRun& more : {IndexRun{false, records, std::string(flags.size(), '\0')}, IndexRun{false, 1, flags}}) {
    if (!runs.empty() && !runs.back().gap && runs.back().flags == more.flags)
      runs.back().length += more.length;
    else if (more.length > 0)
      runs.push_back(more);
  }
  std::string entries;
  for (const IndexRun& run : runs) entries += index_entry(run, inventory.descriptor);
  file.write_at(index_layout::header_bytes, entries);
  file.resize(static_cast<std::int64_t>(index_layout::header_bytes + entries.size()));
  file.close();
}

void remove_found(const Found& found) {
  if (!found.path.empty()) remove_file(found.path);
}

void remove_piece(const Inventory::Piece& piece) {
  remove_found(piece.data);
  remove_found(piece.corrections);
}

/// It looks at the files anew for each change, and refuses one while a run is writing them. Records that are there are
/// never rewritten: a correction goes into the shadow files.
class StoredTable final : public Table {
public:
  StoredTable(Inventory inventory, const std::string& path, bool with_corrections, Report report)
      : Table(std::move(inventory)), address_{path}, with_corrections_(with_corrections), report_(std::move(report)) {}

  /// Makes the data file and the NULL index, and the file for corrections if it is wanted, where they are missing.
  /// Records can be read without the last two, so a directory that cannot be written is no obstacle.
  void create_missing_files() const {
    const Inventory inventory = take_inventory(address_);
    const bool has_segments = inventory.descriptor.retention.value_or(Retention{}).capacity > 0;
    std::string newest = companion(inventory.data_path, has_segments ? segment_name("", 0) : "");
    if (inventory.pieces.empty())
      File(newest, O_WRONLY | O_CREAT).close();
    else
      newest = inventory.pieces.rbegin()->second.data.path;
    if (const File index = File::attempt(index_of(inventory), O_WRONLY | O_CREAT | O_EXCL))
      index.resize(index_layout::header_bytes);
    if (with_corrections_) File::attempt(companion(newest, corrections_suffix), O_WRONLY | O_CREAT | O_EXCL);
  }

  std::int64_t size() override { return artifact().positions().end; }

  void read(Positions range, const Visit& visit) override {
    Artifact stored = artifact();
    stored.read(range, [&](const value::Records& records) {
      for (std::size_t i = 0; i < records.count; ++i)
        visit(records.first + static_cast<std::int64_t>(i), value::row_of(records, schema(), i));
    });
  }

  void append(const value::Row& row) override {
    const HeldFiles held(address_);
    const Inventory& inventory = held.inventory;
    const std::int64_t position = size();
    // The index goes first: data that it did not cover would show its NULLs as zeros.
    index_one_more(inventory, position, null_flags(row, inventory.descriptor));
    File data(held.piece_path(position), O_WRONLY | O_CREAT);
    data.write_at(held.offset_of(position), packed(row, inventory.descriptor.fields));
    data.close();

    if (held.capacity == 0) return;
    if (!inventory.pieces.rbegin()->second.corrections.path.empty())
      File(companion(data.name(), corrections_suffix), O_WRONLY | O_CREAT).close();
    const std::int64_t kept = inventory.descriptor.retention->segments;
    for (const auto& [number, piece] : inventory.pieces)
      if (kept > 0 && number <= position / held.capacity - kept) remove_piece(piece);
  }

  void correct(std::int64_t position, const value::Row& row) override {
    const HeldFiles held(address_);
    const Descriptor& stored = held.inventory.descriptor;
    append_entry(companion(held.inventory.data_path, index_corrections_suffix),
                 index_entry({false, static_cast<std::uint64_t>(position), null_flags(row, stored)}, stored));
    append_entry(companion(held.piece_path(position), corrections_suffix),
                 count_bytes(held.offset_of(position)) + packed(row, stored.fields));
  }

  void purge() override {
    remove_records();
    create_missing_files();
  }

  /// The files that describe the stream go too, unless they are shared with other archives.
  void drop() override {
    remove_records();
    const Inventory inventory = take_inventory(address_);
    remove_found(inventory.label_file);
    if (!inventory.archive) remove_found(inventory.descriptor_file);
  }

private:
  void remove_records() const {
    const HeldFiles held(address_);
    for (const auto& [_, piece] : held.inventory.pieces) remove_piece(piece);
    remove_found(held.inventory.index);
    remove_found(held.inventory.index_corrections);
  }

  /// Opened for each command, since the one before may have changed the files.
  Artifact artifact() const {
    if (take_inventory(address_).descriptor.fields != schema())
      throw Error(Fault::run, fmt::format("'{}' has changed its fields; open it again", address_.stream));
    return {address_, report_};
  }

  Address address_;
  bool with_corrections_;
  Report report_;
};

class MemoryTable : public Table {
public:
  using Table::Table;

  std::int64_t size() override { return std::ssize(rows_); }

  void read(Positions range, const Visit& visit) override {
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
  SourceTable(const Inventory& inventory, Report report)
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

std::vector<IndexRun> read_index_runs(const File& index, const Descriptor& descriptor) {
  std::vector<IndexRun> runs;
  IndexEntries entries(index, index_layout::header_bytes, descriptor.flags);
  while (const auto entry = entries.next_or_gap())
    runs.push_back({entry->gap, static_cast<std::uint64_t>(entry->number), std::string(entry->flags)});
  return runs;
}

std::string packed(const value::Row& row, const value::Schema& schema) {
  std::string bytes;
  auto slot = row.begin();
  for (const value::Field& field : schema)
    for (std::int64_t element = 0; element < field.count; ++element, ++slot) {
      const auto end = bytes.size() + static_cast<std::size_t>(field.shape.bytes());
      std::visit(
          [&]<class T>(const T& held) {
            if constexpr (std::is_same_v<T, std::string>) {
              bytes += held;
            } else if constexpr (!std::is_same_v<T, std::monostate>) {
              bytes.append(reinterpret_cast<const char*>(&held), sizeof held);
            }
          },
          value::is_null(*slot) && field.shape.type == Type::rational ? Rational{} : *slot);
      bytes.resize(end);
    }
  return bytes;
}

std::string Table::index_path() const {
  if (!inventory_.data_path.empty()) return index_of(inventory_);
  return joined(split_path(inventory_.descriptor_file.path).first, inventory_.stream + index_suffix);
}

void Table::drop() { remove_file(inventory_.descriptor_file.path); }

std::optional<Profile> profile_named(std::string_view name) {
  for (const Profile profile :
       {Profile::standard, Profile::memory, Profile::direct, Profile::posix, Profile::posix_shadowed, Profile::generic})
    if (name == name_of(profile)) return profile;
  return std::nullopt;
}

std::unique_ptr<Table> open_table(const std::string& path, Profile profile, const Report& report) {
  Inventory inventory = take_inventory({path});
  const std::string kind = inventory.descriptor.kind();
  if (kind == "TEXTSOURCE" || kind == "DEVICE") return std::make_unique<SourceTable>(inventory, report);
  if (inventory.descriptor.type) profile = profile_named(kind).value_or(profile);
  if (profile == Profile::memory) return std::make_unique<MemoryTable>(std::move(inventory));

  // An archive that is not there is a slip, and making it would stand in the way of the run that is to bear its number.
  if (inventory.archive && inventory.absence) throw Error(Fault::io, {*inventory.absence});
  auto table = std::make_unique<StoredTable>(inventory, path, has_corrections(profile), report);
  if (!inventory.archive) table->create_missing_files();
  return table;
}

} // namespace rql::xtrdb
