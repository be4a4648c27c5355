#include "core/storage/null_index.hpp"

#include <algorithm>

#include "core/storage/null_index_reader.hpp"

namespace rql::storage {

using namespace index_layout;

void doubt_zeros(const value::Schema& schema, const std::byte* record, std::uint8_t* valid) {
  for (const value::Field& field : schema) {
    const std::size_t bytes = field.count * field.shape.bytes();
    // Only the numerator of a RATIONAL is zero.
    const std::size_t telling = field.shape.type == Type::rational && field.count == 1 ? bytes / 2 : bytes;
    if (std::all_of(record, record + telling, [](std::byte each) { return each == std::byte{0}; }))
      std::fill_n(valid, field.count, 0);
    record += bytes;
    valid += field.count;
  }
}

NullRuns::NullRuns(std::size_t flags, std::size_t fields, const value::Records& records)
    : flags_(flags), records_(static_cast<std::int64_t>(records.count)) {
  for (std::size_t start = 0, end = 0; start < records.count; start = end) {
    const std::uint8_t* first = records.valid ? records.valid + start * fields : nullptr;
    const void* null = first ? std::memchr(first, 0, (records.count - start) * fields) : nullptr;
    end = null ? (static_cast<const std::uint8_t*>(null) - records.valid) / fields : records.count;
    if (end > start) {
      add(end - start);
      continue;
    }
    while (end < records.count && std::equal(first, first + fields, records.valid + end * fields)) ++end;
    char* bits = add(end - start);
    for (std::size_t field = 0; field < fields; ++field) {
      if (first[field] != 0) continue;
      bits[field / 8] |= static_cast<char>(1U << field % 8);
      nulls_ += end - start;
    }
  }
}

NullRuns::NullRuns(std::size_t flags, std::int64_t length, std::string_view bits) : flags_(flags), records_(length) {
  if (length > 0) bits.copy(add(length), bits.size());
}

char* NullRuns::add(std::uint64_t length) {
  entries_.append(entry_bytes(), '\0');
  char* entry = &entries_[entries_.size() - entry_bytes()];
  const std::uint64_t flag_count = flags_;
  std::memcpy(entry + length_at, &length, sizeof length);
  std::memcpy(entry + flag_count_at, &flag_count, sizeof flag_count);
  return entry + flags_at;
}

void NullRuns::append(const NullRuns& following) {
  std::string_view added = following.entries_;
  if (!added.empty() && entries().ends_with(added.substr(flags_at, entry_bytes() - flags_at))) {
    char* last_length = &entries_[entries_.size() - entry_bytes() + length_at];
    const std::uint64_t length = load_count(last_length) + load_count(&added[length_at]);
    std::memcpy(last_length, &length, sizeof length);
    added.remove_prefix(entry_bytes());
  }
  entries_ += added;
  records_ += following.records_;
  nulls_ += following.nulls_;
}

std::size_t NullRuns::keep_last() {
  const std::size_t forgotten = entries_.size() - std::min(entries_.size(), entry_bytes());
  entries_.erase(0, forgotten);
  return forgotten;
}

// The index is written before the data, so after a kill it may cover more records than there are, and end within an
// entry. At no moment here does it cover fewer than it did of those that stay.
void NullIndexWriter::resume(const File& file, std::int64_t records) {
  IndexEntries entries(file, header_bytes, flags_);
  while (this->records() < records) {
    const auto entry = entries.next();
    if (!entry) break;
    resumed_at_ = this->records();
    joined_ = NullRuns(flags_, std::min(entry->number, records - resumed_at_), entry->flags);
    offset_ = entries.offset() - static_cast<std::int64_t>(entry_bytes(flags_));
  }
  file.resize(bytes());
  file.write_at(offset_, joined_.entries());
  offset_ += joined_.keep_last();
}

void NullIndexWriter::add(std::int64_t position, NullRuns runs) {
  if (position == records()) {
    joined_.append(runs);
    for (; !waiting_.empty() && waiting_.begin()->first == records(); waiting_.erase(waiting_.begin()))
      joined_.append(waiting_.begin()->second);
    return;
  }
  const auto before = std::make_reverse_iterator(waiting_.lower_bound(position));
  if (before != waiting_.rend() && before->first + before->second.records() == position) {
    before->second.append(runs);
  } else {
    waiting_.emplace(position, std::move(runs));
  }
}

void NullIndexWriter::flush(const File& file) {
  const std::string_view entries = joined_.entries();
  // A kill can cut a write at the edge of a page. If the length that we rewrite lies across one, its high bytes go
  // first, so that the run is never shorter than it was.
  constexpr std::size_t page = 4096;
  const std::size_t edge = page - offset_ % page;
  if (edge > length_at && edge < flag_count_at && !entries.empty())
    file.write_at(offset_ + edge, entries.substr(edge, flag_count_at - edge));
  file.write_at(offset_, entries);
  offset_ += joined_.keep_last();
}

std::int64_t NullIndexWriter::bytes_before(const File& file, std::int64_t position) const {
  IndexEntries entries(file, header_bytes, flags_);
  std::size_t count = 0;
  for (auto entry = entries.next(); entry && entry->number <= position; entry = entries.next(), ++count)
    position -= entry->number;
  return static_cast<std::int64_t>(count * entry_bytes(flags_));
}

void NullIndexWriter::rewrite(const File& from, const File& to, std::int64_t position) {
  to.resize(header_bytes);
  joined_ = NullRuns(flags_, position, {});
  resumed_at_ = 0;
  offset_ = header_bytes;
  IndexEntries entries(from, header_bytes, flags_);
  std::int64_t end = 0;
  while (const auto entry = entries.next()) {
    end += entry->number;
    if (end > position) joined_.append(NullRuns(flags_, end - records(), entry->flags));
    if (is_worth_flushing()) flush(to);
  }
  flush(to);
}

} // namespace rql::storage
