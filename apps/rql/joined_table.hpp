// The tables that a writer has made of several files, one below the other, with a first column that names the file.
#pragma once

#include <optional>
#include <string>

#include "core/storage/replacement.hpp"

namespace rql::cli {

class JoinedTable {
public:
  enum class Format { csv, tsv, jsonl, aligned };

  /// `name_width` is that of the longest name, for a table that is aligned.
  JoinedTable(Format format, const std::string& path, std::size_t name_width)
      : format_(format), name_width_(name_width), file_(path) {}

  /// Throws Error unless the table at `piece` has the same columns as those before it.
  void check(const std::string& piece) const;
  void add(const std::string& name, const std::string& piece);
  /// Until then, the file at its path stays as it was.
  void commit();

  std::int64_t records() const { return records_; }

private:
  bool read_row(std::istream& in, std::string& row) const;
  /// What takes the place of a row's beginning: of nothing, or in JSON of its brace.
  std::string first_cell(const std::string& name) const;

  Format format_;
  std::size_t name_width_;
  storage::Replacement file_;
  std::optional<std::string> heading_;
  std::string first_name_;
  std::int64_t records_ = 0;
};

} // namespace rql::cli
