#include "core/storage/null_index_reader.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"

namespace rql::storage {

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
