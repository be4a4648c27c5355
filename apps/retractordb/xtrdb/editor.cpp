#include "apps/retractordb/xtrdb/editor.hpp"

#include <algorithm>

#include <fcntl.h>

#include <fmt/core.h>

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
  File file(index_path(inventory), O_RDWR | O_CREAT);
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

} // namespace

std::vector<IndexRun> read_index_runs(const File& index, const Descriptor& descriptor) {
  std::vector<IndexRun> runs;
  IndexEntries entries(index, index_layout::header_bytes, descriptor.flags);
  while (const auto entry = entries.next_or_gap())
    runs.push_back({entry->gap, static_cast<std::uint64_t>(entry->number), std::string(entry->flags)});
  return runs;
}

std::string index_path(const Inventory& inventory) { return companion(inventory.data_path, index_suffix); }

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

// Records can be read without an index or corrections, so a directory that cannot be written is no obstacle.
void Editor::create_missing_files(bool with_corrections) const {
  const Inventory inventory = take_inventory(address_);
  const bool has_segments = inventory.descriptor.retention.value_or(Retention{}).capacity > 0;
  std::string newest = companion(inventory.data_path, has_segments ? segment_name("", 0) : "");
  if (inventory.pieces.empty())
    File(newest, O_WRONLY | O_CREAT).close();
  else
    newest = inventory.pieces.rbegin()->second.data.path;
  if (const File index = File::attempt(index_path(inventory), O_WRONLY | O_CREAT | O_EXCL))
    index.resize(index_layout::header_bytes);
  if (with_corrections) File::attempt(companion(newest, corrections_suffix), O_WRONLY | O_CREAT | O_EXCL);
}

void Editor::append(const value::Row& row) const {
  const HeldFiles held(address_);
  const Inventory& inventory = held.inventory;
  const Artifact artifact(address_, [](const Diagnostic&) {});
  const std::int64_t position = artifact.positions().end;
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

void Editor::correct(std::int64_t position, const value::Row& row) const {
  const HeldFiles held(address_);
  const Descriptor& descriptor = held.inventory.descriptor;
  append_entry(companion(held.inventory.data_path, index_corrections_suffix),
               index_entry({false, static_cast<std::uint64_t>(position), null_flags(row, descriptor)}, descriptor));
  append_entry(companion(held.piece_path(position), corrections_suffix),
               count_bytes(held.offset_of(position)) + packed(row, descriptor.fields));
}

void Editor::remove_records() const {
  const HeldFiles held(address_);
  for (const auto& [_, piece] : held.inventory.pieces) remove_piece(piece);
  remove_found(held.inventory.index);
  remove_found(held.inventory.index_corrections);
}

void Editor::remove() const {
  remove_records();
  const Inventory inventory = take_inventory(address_);
  remove_found(inventory.label_file);
  if (!inventory.archive) remove_found(inventory.descriptor_file);
}

} // namespace rql::xtrdb
