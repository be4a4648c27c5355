// Cutting a text source into tokens.
//
// Line breaks mean nothing, unless the first line is one record. The text is then a table, where a line that lacks a
// value must not shift all that follow. Such a line counts as one record, whose tokens each span the whole line.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <rql/source_file.hpp>

namespace rql::text {

/// Holds a piece of a text source, and finds the whole tokens in it.
class Tokens {
public:
  /// The size of a piece, unless one token is longer.
  static constexpr std::size_t usual_bytes = 32 << 10;

  /// A double quote has a meaning only if `quoted`.
  explicit Tokens(bool quoted) : quoted_(quoted) {}

  /// Sets the size of the text, keeping what it has, and gives the place to put the rest.
  char* resize(std::size_t size);
  std::string_view text() const { return {buffer_.data() + margin, size_}; }

  /// Decides whether the text is a table of records with this many tokens. The piece must be the text's start. Gives
  /// false if it is too short to tell; `last` says that there is no more.
  bool judge_layout(std::size_t width, bool last);
  /// The tokens of a table's record; 0 if the text is no table.
  std::size_t table_width() const { return table_width_; }
  /// For a piece of a text whose layout is known. Its lines are not checked again if they are known to be `sound`.
  void set_layout(std::size_t table_width, bool sound) {
    table_width_ = table_width;
    is_sound_ = sound;
  }

  struct BadLine {
    /// The first of its record's tokens.
    std::size_t token;
    std::size_t values;
  };
  /// Those that were last found, in order.
  std::span<const BadLine> bad_lines() const { return bad_lines_; }

  struct Extent {
    std::size_t tokens = 0;
    /// The rest may be the start of a token that goes on in the next piece.
    std::size_t bytes = 0;
  };
  /// Finds the tokens. `last` says that the end of the text also ends a token.
  Extent split(bool last);
  /// The same result, sooner, if the tokens themselves are not wanted.
  Extent count(bool last);

  /// Cheap to copy into a loop, where it then stays in registers.
  struct View {
    const char* text;
    const std::uint32_t* edges;

    /// A token, with any quotes. Sixteen bytes before it and after it can always be read.
    std::string_view operator[](std::size_t index) const {
      return {text + edges[2 * index], edges[2 * index + 1] - edges[2 * index]};
    }
  };
  View view() const { return {buffer_.data() + margin, edges_.data()}; }
  std::string_view operator[](std::size_t index) const { return view()[index]; }

private:
  static constexpr std::size_t margin = 64;

  std::size_t whole_bytes(bool last) const;
  Extent split_plain(bool last);
  Extent split_quoted(bool last);
  /// The first token after this one that is on another line, or `count`.
  std::size_t end_of_line(std::size_t token, std::size_t count) const;
  Extent keep_lines_apart(Extent found, bool last);

  bool quoted_;
  std::size_t table_width_ = 0;
  bool is_sound_ = false;
  std::vector<BadLine> bad_lines_;
  std::size_t size_ = 0;
  std::vector<char> buffer_ = std::vector<char>(2 * margin);
  /// Where each token starts and where it ends.
  std::vector<std::uint32_t> edges_;
};

inline bool means_null(std::string_view token) { return token == "NULL" || token == "Null" || token == "null"; }

/// Whether a line has tokens, and all of them look like numbers or NULL.
bool is_numeric(std::string_view line);

/// A line and a column, which count from 1.
struct TextPosition {
  std::int64_t line = 1;
  std::int64_t column = 1;
  bool after_carriage_return = false;

  void advance(std::string_view text);
};

/// The position of a token of this text, with the line round it. `at` is where the token starts.
FilePosition quoted_position(std::string_view token, std::string_view text, TextPosition at);

/// Text for a message, with its middle left out if it is longer than about `most` bytes.
std::string abridged(std::string_view text, std::size_t most);

/// The length of the byte order mark, if any, at the start of a file. Refuses UTF-16 and UTF-32.
std::size_t byte_order_mark(std::string_view start);

/// Refuses a token that is already longer than any record may be.
void check_token_size(std::size_t bytes);

} // namespace rql::text
