// Reads the NULL index and its corrections, which may come from another program.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/storage/descriptor.hpp"
#include "core/storage/null_index.hpp"

namespace rql::storage {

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

class NullIndexReader {
public:
  /// Either file may be missing.
  NullIndexReader(const Descriptor& descriptor, File index, const File& corrections);
  NullIndexReader(const NullIndexReader&) = delete;
  NullIndexReader& operator=(const NullIndexReader&) = delete;

  /// Gives a stretch's validity, as value::Records has it. Quickest when stretches ascend.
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
