// Turning tokens into records, and saying what is wrong with those that will not do.
#pragma once

#include <string>
#include <vector>

#include "tokens.hpp"

namespace rql::text {

/// A token that its field cannot hold.
struct BadToken {
  /// Its position among the tokens of its piece, and among the slots of the buffer.
  std::size_t token;
  std::size_t slot;
  /// Not 0 if what is bad is its whole line, which has this many values.
  std::size_t values_on_line = 0;
};

class Values {
public:
  /// Unless it `is_strict`, a string that is too long is cut.
  Values(const SourceFile& file, bool is_strict);

  /// The tokens of one record.
  std::size_t width() const { return file_.slots().size(); }
  bool has_strings() const { return has_strings_; }

  /// Stores `count` tokens, from `first` on, in consecutive slots of a buffer, counted across its records from `slot`.
  /// Gives the bad ones, in order, which have become NULL.
  std::vector<BadToken> store(const Tokens& tokens, std::size_t first, std::size_t count, RecordBuffer& buffer,
                              std::size_t slot) const;
  /// Completes the records of which so many slots are stored, and gives their number. What the last one lacks is NULL.
  /// An array has one NULL flag, so one NULL element makes them all NULL.
  std::size_t finish(RecordBuffer& buffer, std::size_t slots) const;

  /// Says what is wrong with a token in a slot, counted from the start of the source.
  std::string describe(BadToken bad, std::string_view token, std::int64_t slot, const FilePosition& at) const;
  /// Says that the source ends after this many tokens, in the middle of a record.
  std::string describe_unfinished(std::int64_t tokens, const FilePosition& at) const;

private:
  std::string slot_name(std::size_t slot) const;
  /// As in "record 3 has 1 of its 2 values".
  std::string shortfall(std::size_t tokens) const;
  void set_null(RecordBuffer& buffer, std::size_t slot) const { buffer.set_null(slot / width(), slot % width()); }

  struct Array {
    std::size_t first_slot;
    std::size_t size;
  };

  const SourceFile& file_;
  bool is_strict_;
  bool has_strings_ = false;
  std::vector<Array> arrays_;
};

} // namespace rql::text
