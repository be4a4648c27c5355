// Where the reader's tokens come from: a file, or the bytes of a live source.
#pragma once

#include <memory>

#include <rql/source.hpp>

#include "values.hpp"

namespace rql::text {

/// What the run wants, as the reader's options tell it.
struct Rules {
  /// Whether text is held to more than RQL's own rules, which ignore line breaks, cut a long string, and say nothing of
  /// an unfinished last record.
  bool is_strict = true;
  /// Whether the text starts again at its end. It does so token by token, even in the middle of a record.
  bool wraps = false;
  /// Whether an unfinished last record is kept, with NULL for what it lacks, and whether it is reported.
  bool pads = false;
  bool reports_unfinished = true;
  /// Whether words may come before the first record, as when a sensor starts.
  bool skips_greeting = false;
};

/// It holds one piece of the text at a time.
class Input {
public:
  virtual ~Input() = default;

  /// Consecutive tokens of the piece.
  struct Run {
    std::size_t first = 0;
    std::size_t count = 0;
  };
  /// Finds the tokens from this one of the source on: at most `most`, and none at the end or while none have come.
  /// A live source must be asked for the first token that the reader has not used.
  virtual Run find(std::int64_t token, std::size_t most) = 0;
  virtual const Tokens& piece() const = 0;
  virtual TextPosition piece_start() const = 0;

  /// Of a file only.
  virtual RecordCount count(std::int64_t /*wanted*/) { return {}; }
  /// Of a live source only: the text from this token on.
  virtual std::string_view text_from(std::int64_t /*token*/) const { return {}; }
};

// `earlier` is null, or else of the same kind. The other arguments must outlive the result.

std::unique_ptr<Input> file_input(const SourceFile& file, const Values& values, const Rules& rules,
                                  const Input* earlier);
/// Its first token has the number `first_token`.
std::unique_ptr<Input> live_input(const SourceFile& file, const Values& values, const Rules& rules,
                                  const Input* earlier, std::int64_t first_token);

} // namespace rql::text
