#include "core/storage/artifact.hpp"

#include <span>

#include <unistd.h>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/storage/names.hpp"
#include "core/storage/null_index.hpp"
#include "core/storage/sparse.hpp"

namespace rql::storage {
namespace {

constexpr std::int64_t chunk_bytes = std::int64_t{256} << 10;
constexpr std::size_t most_pieces_kept_open = 256;
constexpr int attempts = 8;

/// The records of a .shadow file, by their byte offsets in the data file. The last entry for a record wins.
std::map<std::uint64_t, std::string> read_corrections(const Found& found, std::size_t record_bytes) {
  if (found.path.empty() || status_of(found.path).value_or(FileStatus{}).size == 0) return {};
  const std::string text = found.open().read_all(limits::run_bytes);
  constexpr std::size_t offset_bytes = sizeof(std::uint64_t);
  std::map<std::uint64_t, std::string> records;
  for (std::size_t at = 0; text.size() - at >= offset_bytes + record_bytes; at += offset_bytes + record_bytes) {
    const std::uint64_t offset = load_count(&text[at]);
    if (offset % record_bytes != 0)
      throw Error(Fault::run,
                  fmt::format("the entry at byte {} of '{}' corrects byte {}, where no record of {} bytes starts", at,
                              found.path, offset, record_bytes));
    records[offset] = text.substr(at + offset_bytes, record_bytes);
  }
  return records;
}

} // namespace

// A run may be publishing at this moment. If the same files are there after they have been opened as before, they
// belong together.
Artifact::Artifact(const Address& address, const Report& report) : address_(address) {
  for (int attempt = 1;; ++attempt) {
    try {
      open();
      if (!is_outdated()) break;
      throw Error(Fault::io, fmt::format("the files of '{}' keep changing", address.stream));
    } catch (const Error& error) {
      if (error.fault() != Fault::io || attempt == attempts) throw;
    }
    ::usleep(500 * attempt);
  }
  warn_of_damage(report);
}

void Artifact::open() {
  inventory_ = take_inventory(address_);
  descriptor_file_ = inventory_.descriptor_file.open();
  record_bytes_ = static_cast<std::int64_t>(value::record_bytes(schema()));
  pieces_.clear();
  const std::int64_t capacity = inventory_.capacity;
  for (const auto& [number, found] : inventory_.pieces) {
    File data = found.data.open();
    if (record_bytes_ == 0)
      throw Error(Fault::run, fmt::format("the records of '{}' take no room, and so cannot be counted", stream()));
    const std::int64_t count = data.status().size / record_bytes_;
    if (capacity > 0 && (count > capacity || number >= limits::records / capacity))
      throw Error(Fault::run,
                  fmt::format("'{}' does not fit the descriptor's segments of {} records", found.data.path, capacity));
    if (pieces_.size() > most_pieces_kept_open) pieces_.back().data.close();
    pieces_.push_back({{number * capacity, number * capacity + count}, &found, std::move(data)});
  }
  File index = inventory_.index.open();
  timing_ = label() ? label()->timing : timing_attribute(index);
  // Only our own files tell their timing, and only of those is it known that the index should cover them.
  is_index_whole_ = timing_.has_value();
  // A dump may have no index, so it bears its timing itself.
  if (!timing_ && !pieces_.empty()) timing_ = timing_attribute(pieces_.back().data);
  nulls_.emplace(inventory_.descriptor, std::move(index), inventory_.index_corrections.open());
}

void Artifact::warn_of_damage(const Report& report) const {
  const auto warn = [&](std::string message) {
    report({.severity = Severity::warning, .message = std::move(message)});
  };
  if (inventory_.archive && has_data() && inventory_.index.path.empty() && !timing_)
    warn(fmt::format("this archive of '{}' has no NULL index, so any NULLs read as zeros", stream()));
  for (std::size_t i = 1; i < pieces_.size(); ++i)
    if (const Positions gap{pieces_[i - 1].positions.end, pieces_[i].positions.begin}; gap.size() > 0)
      return warn(fmt::format("records {} to {} of '{}' are in no segment", gap.begin, gap.end - 1, stream()));
}

std::vector<std::string> Artifact::files() const {
  std::vector<std::string> paths{inventory_.descriptor_file.path, inventory_.label_file.path, inventory_.index.path,
                                 inventory_.index_corrections.path};
  for (const Piece& piece : pieces_) paths.insert(paths.end(), {piece.found->data.path, piece.found->corrections.path});
  std::erase(paths, "");
  return paths;
}

Positions Artifact::positions() const {
  if (inventory_.absence) throw Error(Fault::io, {*inventory_.absence});
  return {pieces_.front().positions.begin, pieces_.back().positions.end};
}

std::vector<Positions> Artifact::stored_in(Positions range) const {
  std::vector<Positions> parts;
  for (const Piece& piece : pieces_) {
    const Positions part{std::max(range.begin, piece.positions.begin), std::min(range.end, piece.positions.end)};
    if (part.size() == 0) continue;
    if (parts.empty() || parts.back().end != part.begin) parts.push_back(part);
    parts.back().end = part.end;
  }
  return parts;
}

void Artifact::read(Positions range, const std::function<void(const value::Records&)>& visit) {
  const std::int64_t chunk = std::max<std::int64_t>(chunk_bytes / (record_bytes_ + value::slot_count(schema())), 1);
  const auto is_before = [&](const Piece& piece) { return piece.positions.end <= range.begin; };
  for (const Piece& piece : std::span(std::ranges::partition_point(pieces_, is_before), pieces_.end())) {
    if (piece.positions.begin >= range.end) break;
    const Positions wanted{std::max(range.begin, piece.positions.begin), std::min(range.end, piece.positions.end)};
    if (wanted.size() == 0) continue;
    const File reopened = piece.data ? File() : piece.found->data.open();
    const File& data = piece.data ? piece.data : reopened;
    if (corrected_ != &piece) corrections_ = read_corrections(piece.found->corrections, record_bytes_);
    corrected_ = &piece;

    for (std::int64_t at = wanted.begin; at < wanted.end; at += chunk) {
      const std::size_t count = std::min(chunk, wanted.end - at);
      const std::uint64_t offset = (at - piece.positions.begin) * record_bytes_;
      bytes_.resize(count * record_bytes_);
      if (data.read_at(static_cast<std::int64_t>(offset), bytes_.data(), bytes_.size()) < bytes_.size())
        throw Error(Fault::io, fmt::format("'{}' shrank while it was being read", data.name()));
      for (auto fix = corrections_.lower_bound(offset);
           fix != corrections_.end() && fix->first < offset + bytes_.size(); ++fix)
        std::memcpy(&bytes_[fix->first - offset], fix->second.data(), fix->second.size());
      visit({at, count, bytes_.data(), nulls_->validity(at, count, is_index_whole_ ? bytes_.data() : nullptr)});
    }
  }
}

void Artifact::read_shown(Positions range, const std::function<void(const value::Records&)>& visit) {
  if (!is_sparse() && !inventory_.is_sparse_dump) return read(range, visit);
  IndexField index_field(shown_schema());
  read(range, [&](const value::Records& stored) {
    const value::Records own = index_field.remove(stored, is_sparse() ? label()->timing->first : 0);
    visit(is_sparse() ? own : value::Records{stored.first, own.count, own.bytes, own.valid});
  });
}

std::int64_t Artifact::index_at(std::int64_t position) {
  if (!is_sparse()) return position;
  const Positions stored = positions();
  const std::int64_t past = position >= stored.end ? 1 : 0;
  const std::int64_t at = std::max(stored.begin, std::min(position, stored.end - 1));
  std::int64_t index = 0;
  read_shown({at, at + 1}, [&](const value::Records& record) { index = record.index(0) + past; });
  return index;
}

std::int64_t Artifact::position_of(std::int64_t index) {
  if (!is_sparse()) return index;
  Positions left = positions();
  while (left.size() > 0) {
    const std::int64_t middle = left.begin + left.size() / 2;
    left = index_at(middle) < index ? Positions{middle + 1, left.end} : Positions{left.begin, middle};
  }
  return left.begin;
}

// The size comes first: an index that is still in use after that covers those records.
bool Artifact::grow() {
  if (pieces_.empty()) return false;
  Positions& positions = pieces_.back().positions;
  const std::int64_t end = positions.begin + pieces_.back().data.status().size / record_bytes_;
  if (end <= positions.end || !nulls_->catch_up()) return false;
  positions.end = end;
  corrected_ = nullptr;
  return true;
}

bool Artifact::is_outdated() const { return !take_inventory(address_).has_same_files(inventory_); }

std::int64_t Artifact::directory_stamp() const {
  const auto modified = [](const std::string& file) {
    return status_of(joined(split_path(file).first, ".")).value_or(FileStatus{}).modified;
  };
  return modified(address_.stream) + modified(inventory_.data_path);
}

bool Artifact::continues(const Artifact& earlier) const {
  return inventory_.descriptor_file.id == earlier.inventory_.descriptor_file.id;
}

bool is_artifact(const std::string& path) {
  // Most sources are plain files, which are known as such without listing their directory.
  const std::string stream = split_archive_suffix(path).first;
  const bool is_likely = status_of(stream + descriptor_suffix) || status_of(label_name(path)) ||
                         path.ends_with(descriptor_suffix) || path.ends_with(label_suffix) ||
                         path.ends_with(dump_suffix);
  if (!is_likely) return false;
  try {
    const Inventory inventory = take_inventory({path});
    // Another file may bear the name of a stream whose data is elsewhere.
    const bool is_other_file =
        path == joined(split_path(path).first, inventory.stream) && status_of(path) &&
        (inventory.pieces.empty() || inventory.pieces.begin()->second.data.id != status_of(path)->id);
    return !inventory.absence && !is_other_file;
  } catch (const Error&) {
    // With a NULL index beside it, it is a damaged artifact, and reading it will say how.
    return status_of(path + index_suffix) && status_of(path + descriptor_suffix);
  }
}

} // namespace rql::storage
