// Numbers, intervals and paths. One with a bad value is reported and replaced by a harmless one, so parsing goes on.
// Wherever a number may stand, so may a constant; and in the body of a definition, a parameter.
#pragma once

#include <string>

#include "core/plan/plan.hpp"
#include "core/syntax/tokens.hpp"

namespace rql::syntax {

inline bool at_integer(const Tokens& tokens) { return tokens.at(Symbol::integer) || tokens.at(Symbol::constant); }

// Each `what` is a noun with no article, as in "array length".

std::int64_t read_integer(Tokens& tokens, std::string_view what);
std::int64_t read_positive(Tokens& tokens, std::string_view what);
/// An integer, after an optional minus.
std::int64_t read_signed(Tokens& tokens, std::string_view what);
/// A count whose zero a pass refuses, naming its stream. A constant is blamed here, while its name is known.
std::int64_t read_size(Tokens& tokens, std::string_view what);

/// Takes `[-] term [/ term]` if a term is a parameter, and gives it as an expression, whose value a pass works out for
/// each call. Otherwise takes nothing, and gives none.
plan::NodeId read_named_number(Tokens& tokens, plan::Plan& plan);

/// A number of records, or a duration that a pass will turn into one.
struct Width {
  /// A whole number, or as with the offsets, a node from read_named_number().
  plan::Value records = {};
  std::optional<Fraction> duration = {};
  /// Of `a TO b`: each a number of records or a Fraction of a second. A pass then works out `records` too.
  plan::Value earliest = {}, latest = {};

  bool is_range() const { return !std::holds_alternative<std::monostate>(latest); }

  /// `key` is that of the number of records.
  void put_on(plan::Plan& plan, plan::NodeId node, Key key) const;
};

Width read_width(Tokens& tokens, plan::Plan& plan, std::string_view what);
/// What follows the colon in a call: a width, or `a TO b`.
Width read_window(Tokens& tokens, plan::Plan& plan);

/// Unless a comma may follow, 0,5 is taken for a mistaken decimal.
Fraction read_interval(Tokens& tokens, bool comma_may_follow = false);
/// Empty after an error.
std::optional<Fraction> read_timeout(Tokens& tokens);

/// A number in an expression, after an optional minus. One that no constant node can hold is an error, unless it may
/// turn out to be part of a setting: it is then left as a `number`, for the pass that reads settings to judge.
plan::NodeId read_value(Tokens& tokens, plan::Plan& plan, bool may_be_setting);

plan::NodeId make_constant(plan::Plan& plan, Location location, Type type, const plan::Value& value);

std::string read_string(Tokens& tokens, std::string_view what);
/// The string after a keyword that has just been taken, which must not be empty.
std::string read_nonempty(Tokens& tokens, std::string_view what);

} // namespace rql::syntax
