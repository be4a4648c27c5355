// The NULL index, <data>.meta: runs of consecutive records in which the same fields are NULL.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>

#include "core/storage/descriptor.hpp"
#include "core/storage/file.hpp"
#include "core/value/records.hpp"

namespace rql::storage {

static_assert(std::endian::native == std::endian::little, "records are stored as they lie in memory");

inline std::uint64_t load_count(const char* bytes) {
  std::uint64_t count = 0;
  std::memcpy(&count, bytes, sizeof count);
  return count;
}

/// The layout of the file: a header, then entries of a kind, a run's length, the number of flags and the flags.
namespace index_layout {
inline constexpr std::size_t header_bytes = 8;
inline constexpr std::size_t length_at = 1;
inline constexpr std::size_t flag_count_at = 9;
inline constexpr std::size_t flags_at = 17;
constexpr std::size_t entry_bytes(std::size_t flags) { return flags_at + (flags + 7) / 8; }
} // namespace index_layout

/// For a record that a power cut has left without its entry: clears the validity of each field that holds what a NULL
/// is stored as. A true zero then reads as unknown, but no NULL reads as a value.
void doubt_zeros(const value::Schema& schema, const std::byte* record, std::uint8_t* valid);

/// The entries for a range of records, as the file holds them. Neighbouring entries always differ.
class NullRuns {
public:
  explicit NullRuns(std::size_t flags) : flags_(flags) {}
  /// The records have `fields` slots, which take the first flags.
  NullRuns(std::size_t flags, std::size_t fields, const value::Records& records);

  /// One run. Without `bits`, no field is NULL in it. Its NULLs are not counted.
  NullRuns(std::size_t flags, std::int64_t length, std::string_view bits);

  void append(const NullRuns& following);
  /// Forgets all entries but the last, which may still grow. Gives the number of bytes forgotten.
  std::size_t keep_last();

  std::string_view entries() const { return entries_; }
  std::int64_t records() const { return records_; }
  std::int64_t nulls() const { return nulls_; }

private:
  std::size_t entry_bytes() const { return index_layout::entry_bytes(flags_); }
  /// Adds an entry with no flag set, and gives its flags.
  char* add(std::uint64_t length);

  std::size_t flags_;
  std::string entries_;
  std::int64_t records_ = 0;
  std::int64_t nulls_ = 0;
};

/// Puts ranges that arrive in any order into the file in the right one.
class NullIndexWriter {
public:
  explicit NullIndexWriter(std::size_t flags) : flags_(flags), joined_(flags) {}

  /// Starts after the first `records` of an existing index, or after all if it has fewer, and cuts off the rest.
  void resume(const File& file, std::int64_t records);

  void add(std::int64_t position, NullRuns runs);
  /// Whether enough is held back for a write to be cheap.
  bool is_worth_flushing() const { return joined_.entries().size() >= std::size_t{64} << 10; }
  /// Brings the file up to date with the ranges that precede the first gap.
  void flush(const File& file);

  /// The records up to the first gap, and the size of the file once it covers them.
  std::int64_t records() const { return resumed_at_ + joined_.records(); }
  std::int64_t bytes() const { return offset_ + std::ssize(joined_.entries()); }
  bool has_gap() const { return !waiting_.empty(); }

  /// The size of the flushed file's entries that lie wholly before a position.
  std::int64_t bytes_before(const File& file, std::int64_t position) const;
  /// Moves to an empty file, copying the flushed one but for the NULLs before a position.
  void rewrite(const File& from, const File& to, std::int64_t position);

private:
  std::size_t flags_;
  NullRuns joined_;
  /// The records that precede those which `joined_` counts.
  std::int64_t resumed_at_ = 0;
  /// Where the entries of `joined_` belong in the file.
  std::int64_t offset_ = index_layout::header_bytes;
  std::map<std::int64_t, NullRuns> waiting_;
};

/// Goes through the entries of a .meta or .meta.shadow file, a buffer at a time. A last entry cut short is ignored.
class IndexEntries {
public:
  struct Entry {
    /// A run's length, or a corrected record's position.
    std::int64_t number = 0;
    /// Good until the next call.
    std::string_view flags;
    bool gap = false;
  };

  /// A file that is not open has no entries.
  IndexEntries(const File& file, std::int64_t start, std::size_t flags) : file_(&file), offset_(start), flags_(flags) {}

  /// Skips gaps. Throws if an entry does not fit the descriptor.
  std::optional<Entry> next();
  std::optional<Entry> next_or_gap();
  /// Where the last entry given ends.
  std::int64_t offset() const { return offset_; }

private:
  [[noreturn]] void refuse(const std::string& cause) const;

  const File* file_;
  /// Of the next entry, in the file and in the buffer.
  std::int64_t offset_;
  std::size_t used_ = 0;
  std::size_t flags_;
  std::string buffer_;
};

/// Reads an index and its corrections, which may come from another program.
class NullIndexReader {
public:
  /// Either file may be missing.
  NullIndexReader(const Descriptor& descriptor, File index, const File& corrections);
  NullIndexReader(const NullIndexReader&) = delete;
  NullIndexReader& operator=(const NullIndexReader&) = delete;

  /// Gives a range's validity, as value::Records has it. Quickest when ranges ascend.
  /// Records beyond the index have no NULLs, unless their `bytes` are given for `doubt_zeros`.
  const std::uint8_t* validity(std::int64_t position, std::size_t count, const std::byte* bytes = nullptr);

  /// Takes in what a run has added to the index since it was read. False if the run has moved on to another file.
  bool catch_up();

private:
  void mark(std::string_view flags, std::size_t first_row, std::size_t rows, std::size_t count);

  const Descriptor& descriptor_;
  std::size_t slots_;
  File file_;
  IndexEntries entries_;
  /// The current run.
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  std::string_view flags_;
  /// The last entry that was read, which may since have grown: where it is in the file, and its first record.
  std::int64_t last_offset_ = index_layout::header_bytes;
  std::int64_t last_begin_ = 0;
  std::map<std::int64_t, std::string> corrections_;
  std::vector<std::uint8_t> valid_;
};

} // namespace rql::storage
