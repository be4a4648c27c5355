// A query as a small tree, which is easy to make at random, to cut down, and to write as text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <rql/fraction.hpp>

#include "core/value/records.hpp"

namespace rql::check {

/// An expression or a FROM clause. Terms are a few levels deep, so unlike plans they may be walked by recursion.
struct Term {
  enum class Form {
    literal, ///< name
    slot,    ///< name[number], or name[_] if the number is -1
    stream,  ///< name
    prefix,  ///< name operand
    infix,   ///< operand name operand
    postfix, ///< operand name setting; or operand@(setting, setting)
    call,    ///< name(operands, settings : number), with no width if the number is 0
  };

  Form form = Form::literal;
  std::string name = {};
  std::vector<Term> operands = {};
  std::vector<std::string> settings = {};
  std::int64_t number = 0;
  /// The a of an aggregate over `a TO b`. Its `number` is then that of its records.
  std::optional<std::int64_t> earliest = {};
  /// Whether an aggregate folds the slots of one record.
  bool is_across = false;

  bool operator==(const Term&) const = default;
};

/// Visits a term and all within it, each before its operands.
template <class AnyTerm, class Visitor>
void for_each_term(AnyTerm& term, const Visitor& visit) {
  visit(term);
  for (auto& operand : term.operands) for_each_term(operand, visit);
}

struct Declaration {
  std::string name;
  value::Schema columns;
  Fraction interval = 1;
  /// Whether it is meant to have one record, as a filter's taps do.
  bool is_constant = false;
};

struct Select {
  struct Rule {
    Term condition;
    std::string action;
  };

  std::string name;
  Term from;
  /// None for a star.
  std::vector<Term> fields = {};
  /// The k of EVERY k, or 0.
  std::int64_t every = 0;
  /// As in " VOLATILE".
  std::string storage = {};
  std::vector<Rule> rules = {};
  std::optional<Term> where = {};
  /// These say more about the blocks, if there are any. The first three stand in place of EVERY k.
  std::optional<Term> runs = {};
  bool is_whole = false;
  Fraction duration = 0;
  bool is_partial = false;

  /// The FROM clause, the fields and the conditions.
  std::vector<Term*> terms();
};

/// Each SELECT reads only the declarations and the SELECTs before it.
struct Sketch {
  std::vector<Declaration> declarations;
  std::vector<Select> selects;
};

std::string text_of(const Term& term);

/// One statement to a line. The declaration of `a` reads 'a.txt'.
std::string text_of(const Sketch& sketch);

/// As in "DECLARE x INTEGER, v FLOAT[3] STREAM a, 1/2 FILE 'a.txt'".
std::string text_of(const Declaration& declaration, std::string_view path);

/// x, y, z, x3, x4 and so on.
std::string column_name(std::size_t slot);

/// "2" or "1/3".
std::string spelled(const Fraction& number);

} // namespace rql::check
