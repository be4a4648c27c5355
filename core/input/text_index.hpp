// Where the tokens of a text file lie. Counting them is many times quicker than converting them, and lets any thread
// start at any record.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "core/input/file.hpp"
#include "core/input/tokens.hpp"

namespace rql::input {

class TextIndex {
public:
  /// A place between two tokens.
  struct Mark {
    std::int64_t offset = 0;
    /// How many tokens lie before it.
    std::int64_t token = 0;
  };

  /// With a `width` above 1, the text may be a table of records with that many tokens.
  TextIndex(File file, bool quoted, std::size_t width);

  /// Counts on until so many tokens are known, or the file ends. One thread calls these three at a time.
  void extend(std::int64_t tokens);
  std::int64_t tokens() const { return end_.token; }
  bool ended() const { return end_.offset == file_.size(); }

  /// Supposes that the rest of the file is like what has been counted.
  double likely_tokens() const { return 1.0 * end_.token * file_.size() / std::max<std::int64_t>(end_.offset, 1); }

  /// The last known mark that is not past a token.
  Mark mark_before(std::int64_t token) const;
  /// Splits the piece of the file that starts at a mark, and gives the mark at its end.
  Mark load(Mark start, Tokens& tokens) const;
  /// Reads the file from its start, so it is only for messages.
  TextPosition position(std::int64_t offset) const;
  /// The place of the file's last token, which must have been counted.
  Place place_of_last() const;

private:
  Mark read_piece(Mark start, Tokens& tokens, Tokens::Extent (Tokens::*find)(bool)) const;
  void remember(Mark mark);

  File file_;
  bool quoted_;
  Tokens counter_;
  std::size_t table_width_ = 0;
  /// Whether a bad line has been counted.
  std::atomic<bool> has_bad_line_ = false;
  Mark start_;
  Mark end_;
  mutable std::mutex mutex_;
  std::vector<Mark> marks_;
  std::int64_t least_gap_ = 0;
};

} // namespace rql::input
