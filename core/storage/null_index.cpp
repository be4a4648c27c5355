#include "core/storage/null_index.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"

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

using namespace index_layout;

std::optional<IndexEntries::Entry> IndexEntries::next() {
  std::optional<Entry> entry = next_or_gap();
  while (entry && entry->gap) entry = next_or_gap();
  return entry;
}

std::optional<IndexEntries::Entry> IndexEntries::next_or_gap() {
  constexpr std::size_t buffer_bytes = std::size_t{64} << 10;
  constexpr char records = 0;
  constexpr char gap = 1;
  const std::size_t size = entry_bytes(flags_);
  if (!*file_) return std::nullopt;
  if (buffer_.size() - used_ < size) {
    buffer_.resize(std::max(buffer_bytes, size));
    buffer_.resize(file_->read_at(offset_, buffer_.data(), buffer_.size()));
    used_ = 0;
  }
  const std::string_view entry = std::string_view(buffer_).substr(used_, size);
  if (entry.size() < flags_at) return std::nullopt;
  if (entry[0] != records && entry[0] != gap) refuse("it is neither a run of records nor a gap");
  if (const std::uint64_t flags = load_count(&entry[flag_count_at]); flags != flags_)
    refuse(fmt::format("it has {} flags, but the descriptor has {} entries", flags, flags_));
  if (entry.size() < size) return std::nullopt;
  used_ += size;
  offset_ += static_cast<std::int64_t>(size);
  const auto number = std::min<std::uint64_t>(load_count(&entry[length_at]), limits::records);
  return Entry{static_cast<std::int64_t>(number), entry.substr(flags_at), entry[0] == gap};
}

void IndexEntries::refuse(const std::string& cause) const {
  throw Error(Fault::run, fmt::format("the entry at byte {} of '{}' is not valid: {}", offset_, file_->name(), cause),
              {}, {"the file is damaged, or belongs to another stream; without it, NULLs would read as zeros"});
}

NullIndexReader::NullIndexReader(const Descriptor& descriptor, File index, const File& corrections)
    : descriptor_(descriptor), slots_(value::slot_count(descriptor.fields)), file_(std::move(index)),
      entries_(file_, header_bytes, descriptor.flags) {
  IndexEntries corrected(corrections, 0, descriptor.flags);
  while (const auto entry = corrected.next()) corrections_[entry->number] = entry->flags;
}

const std::uint8_t* NullIndexReader::validity(std::int64_t position, std::size_t count, const std::byte* bytes) {
  if (position < begin_) {
    entries_ = IndexEntries(file_, header_bytes, descriptor_.flags);
    begin_ = end_ = 0;
  }
  valid_.clear();
  const std::int64_t stop = position + static_cast<std::int64_t>(count);
  for (;;) {
    if (const std::int64_t from = std::max(begin_, position); from < std::min(end_, stop))
      mark(flags_, from - position, std::min(end_, stop) - from, count);
    if (end_ >= stop) break;
    const auto run = entries_.next().value_or(IndexEntries::Entry{limits::records, {}});
    begin_ = end_;
    if (!run.flags.empty()) {
      last_offset_ = entries_.offset() - static_cast<std::int64_t>(entry_bytes(descriptor_.flags));
      last_begin_ = begin_;
    }
    end_ += std::min(run.number, INT64_MAX - end_);
    flags_ = run.flags;
  }
  if (bytes != nullptr && flags_.empty()) {
    valid_.resize(count * slots_, 1);
    const std::size_t record_bytes = value::record_bytes(descriptor_.fields);
    for (std::size_t row = std::max(begin_, position) - position; row < count; ++row)
      doubt_zeros(descriptor_.fields, bytes + row * record_bytes, &valid_[row * slots_]);
  }
  for (auto fix = corrections_.lower_bound(position); fix != corrections_.end() && fix->first < stop; ++fix)
    mark(fix->second, fix->first - position, 1, count);
  return valid_.empty() ? nullptr : valid_.data();
}

bool NullIndexReader::catch_up() {
  entries_ = IndexEntries(file_, last_offset_, descriptor_.flags);
  begin_ = end_ = last_begin_;
  return !file_ || file_.status().linked;
}

void NullIndexReader::mark(std::string_view flags, std::size_t first_row, std::size_t rows, std::size_t count) {
  if (flags.empty() || (valid_.empty() && flags.find_first_not_of('\0') == std::string_view::npos)) return;
  valid_.resize(count * slots_, 1);
  std::uint8_t* const row = &valid_[first_row * slots_];
  std::uint8_t* slot = row;
  for (std::size_t field = 0; field < descriptor_.fields.size(); ++field) {
    const std::size_t flag = descriptor_.flag_of_field[field];
    slot = std::fill_n(slot, descriptor_.fields[field].count, (flags[flag / 8] >> flag % 8 & 1) == 0);
  }
  for (std::size_t copy = 1; copy < rows; ++copy) std::copy_n(row, slots_, row + copy * slots_);
}

} // namespace rql::storage
