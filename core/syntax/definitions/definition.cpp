#include "core/syntax/definitions/definition.hpp"

#include <algorithm>

#include <rql/names.hpp>

namespace rql::syntax {
namespace {

Symbol symbol_at(std::span<const Piece> pieces, std::size_t at) {
  return at < pieces.size() ? pieces[at].symbol : Symbol::end;
}

} // namespace

bool Piece::is_word(std::string_view upper_case) const {
  return symbol == Symbol::name && text.size() == upper_case.size() &&
         (text == upper_case || text == lower_case(upper_case));
}

std::optional<std::size_t> Definition::parameter_at(std::span<const Piece> pieces, std::size_t at) const {
  const auto found = std::ranges::find(parameters, pieces[at].text, &Parameter::name);
  if (found == parameters.end() || !is_reference(pieces, at)) return std::nullopt;
  return found - parameters.begin();
}

Expected Grammar::expected() const {
  const bool takes_number = previous_ == Symbol::minus || previous_ == Symbol::greater ||
                            previous_ == Symbol::ampersand || previous_ == Symbol::percent ||
                            previous_ == Symbol::slash;
  return levels_.back() == Expected::stream && takes_number ? Expected::literal : levels_.back();
}

void Grammar::take(const Piece& piece) {
  Expected& level = levels_.back();
  switch (piece.symbol) {
  case Symbol::open: levels_.push_back(previous_ == Symbol::at ? Expected::literal : Expected{level}); break;
  case Symbol::open_bracket: levels_.push_back(Expected::value); break;
  case Symbol::close_bracket:
  case Symbol::close:
    if (levels_.size() > 1) levels_.pop_back();
    break;
  case Symbol::colon: level = Expected::literal; break;
  case Symbol::comma: level = level == Expected::stream ? Expected::value : level; break;
  case Symbol::from: level = Expected::stream; break;
  case Symbol::name: {
    // These words begin a clause only after a whole operand. Elsewhere they are names.
    const bool follows_operand = (previous_ >= Symbol::name && previous_ <= Symbol::string) ||
                                 previous_ == Symbol::close || previous_ == Symbol::close_bracket ||
                                 aggregate_of(previous_);
    if (follows_operand && (piece.is_word("WHERE") || piece.is_word("WHILE"))) level = Expected::value;
    if (follows_operand && piece.is_word("EVERY")) level = Expected::literal;
    break;
  }
  default: break;
  }
  previous_ = piece.symbol;
}

bool is_call(std::span<const Piece> pieces, std::size_t at) {
  return pieces[at].symbol == Symbol::name && symbol_at(pieces, at + 1) == Symbol::open &&
         (at == 0 || !pieces[at - 1].is_word("AS"));
}

bool is_reference(std::span<const Piece> pieces, std::size_t at) {
  if (pieces[at].symbol != Symbol::name || symbol_at(pieces, at + 1) == Symbol::open) return false;
  return at == 0 || (pieces[at - 1].symbol != Symbol::dot && !pieces[at - 1].is_word("AS"));
}

bool is_subscripted(std::span<const Piece> pieces, std::size_t at) {
  return symbol_at(pieces, at + 1) == Symbol::open_bracket || symbol_at(pieces, at + 1) == Symbol::dot;
}

} // namespace rql::syntax
