// Turning tokens into records.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/input/batch.hpp"
#include "core/input/tokens.hpp"

namespace rql::input {

/// A token that its field cannot hold.
struct BadToken {
  /// Its position among the tokens of its piece, and among the slots of the batch.
  std::size_t token;
  std::size_t slot;
  /// Not 0 if what is bad is its whole line, which has this many values.
  std::size_t values_on_line = 0;
};

class TextValues {
public:
  /// Unless it `is_strict`, a string that is too long is cut.
  TextValues(const value::Schema& schema, bool is_strict);

  std::size_t tokens_per_record() const { return slots_.size(); }
  bool has_strings() const { return has_strings_; }

  /// Stores `count` tokens, from `first` on, in consecutive slots of a batch, counted across its records from `slot`.
  /// Gives the bad ones, in order, which have become NULL.
  std::vector<BadToken> store(const Tokens& tokens, std::size_t first, std::size_t count, Batch& batch,
                              std::size_t slot) const;
  /// Makes NULL the slots from `slot` to the end of its record.
  void pad(Batch& batch, std::size_t slot) const;
  /// An array has one NULL flag, so once its records are whole, one NULL element makes them all NULL.
  void spread_nulls(Batch& batch, std::size_t first_record) const;

  /// Says what is wrong with a token in a slot, counted from the start of the source.
  Diagnostic describe(BadToken bad, std::string_view token, std::int64_t slot, Place place) const;
  /// Says that the source ends after this many tokens, in the middle of a record.
  Diagnostic describe_unfinished(std::int64_t tokens, Place place) const;

private:
  struct Slot {
    Shape shape;
    std::size_t offset;
    std::size_t field;
    std::int64_t element;
  };

  std::string slot_name(std::size_t slot) const;
  void set_null(Batch& batch, std::size_t slot) const;

  value::Schema schema_;
  bool is_strict_;
  std::vector<Slot> slots_;
  bool has_strings_ = false;
  bool has_arrays_ = false;
};

} // namespace rql::input
