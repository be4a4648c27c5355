// A definition, and the tokens that it is made of.
#pragma once

#include <span>
#include <vector>

#include "core/base/origins.hpp"
#include "core/syntax/token.hpp"

namespace rql::syntax {

/// A token that can be moved to another place in the text.
struct Piece {
  Symbol symbol = Symbol::end;
  std::string_view text = {};
  Origins::Spot spot = {};
  bool starts_line = false;

  /// Whether it is this word, which is a keyword only in some places.
  bool is_word(std::string_view upper_case) const;
};

using Pieces = std::vector<Piece>;

struct Definition {
  struct Parameter {
    std::string_view name;
    /// Empty if it has no default.
    Pieces fallback = {};
    /// Whether the body reads it in FROM, and whether it also writes `name[...]` or `name.field`.
    bool is_stream = false;
    bool is_subscripted = false;
  };

  Piece name;
  std::vector<Parameter> parameters = {};
  /// The parameters as they were written.
  std::string_view written = {};
  Pieces body = {};

  bool is_select() const { return body.front().symbol == Symbol::select; }
  /// The position of the parameter that a token of the body stands for, or none.
  std::optional<std::size_t> parameter_at(std::span<const Piece> pieces, std::size_t at) const;
};

/// What the language expects at some point of a statement.
enum class Expected {
  value,
  /// An operand in FROM.
  stream,
  /// A number as it stands, without parentheses: a width, a shift or an interval.
  literal,
};

/// Follows a statement token by token, just far enough to know what is expected.
class Grammar {
public:
  explicit Grammar(Expected start) : levels_{start} {}

  /// At the token that is to be taken next.
  Expected expected() const;
  void take(const Piece& piece);

private:
  /// One for each open parenthesis or bracket.
  std::vector<Expected> levels_;
  Symbol previous_ = Symbol::end;
};

/// Whether a token is the name of a field, a stream or a parameter: not of a function, nor one that is being given.
bool is_reference(std::span<const Piece> pieces, std::size_t at);
bool is_call(std::span<const Piece> pieces, std::size_t at);
bool is_subscripted(std::span<const Piece> pieces, std::size_t at);

} // namespace rql::syntax
