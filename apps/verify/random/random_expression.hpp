// Random well-typed expressions. They favour what rewrites look for: equal operands, small constants, an operation
// beside its inverse, a common factor, and calls over arithmetic.
#pragma once

#include "apps/verify/random/repertoire.hpp"
#include "apps/verify/random/sketch.hpp"

namespace rql::check {

struct Expression {
  Term term;
  Shape shape;
  /// Whether it has a value only for each block of an EVERY, and so comes at that slower rate.
  bool is_of_blocks = false;
};

/// What an expression may read.
struct Scope {
  std::vector<Expression> slots;
  Fraction interval;
  bool allows_aggregates = false;
  /// The k of EVERY k, or 0.
  std::int64_t every = 0;
  bool allows_text = true;
  /// Whether MIN, MAX, AVG and SUMC may have a width: FROM is one name, and none of them stands around.
  bool allows_keyword_windows = true;
};

class ExpressionMaker {
public:
  ExpressionMaker(Dice& dice, const Repertoire& repertoire, Palette palette, Scope scope);

  Expression any(int depth);
  Expression condition(int depth);
  /// Two operations that are alike or undo each other: (a + b) + c, (a * 2) / 2, a - (a - b).
  Expression chain(int depth);
  /// A call of one of its functions, if it can make one.
  Expression some_call(int depth);
  std::optional<Expression> call(const host::Function& function, int depth);
  /// With settings that it accepts. An aggregate has this width, or for 0 covers a block.
  std::optional<Expression> applied(const host::Function& function, const std::vector<Expression>& arguments,
                                    std::optional<std::int64_t> width = {});
  /// An aggregate across so many numeric slots, for which `each` stands.
  Expression across(const Expression& each, std::int64_t slots);
  Expression literal();

  /// `sign` is a binary operator that takes these operands.
  static Expression infix(const std::string& sign, const Expression& a, const Expression& b);

private:
  Expression fresh(int depth);
  Expression number(int depth);
  Expression operand(int depth);
  Expression argument(int depth);
  Expression text(int depth);
  Expression arithmetic(int depth);
  Expression common_factor(int depth);
  Expression prefixed(int depth);
  Expression either_way(const std::string& sign, const Expression& a, const Expression& b);

  Expression converted(const Expression& argument, Type type);
  std::optional<Expression> built_in_aggregate(int depth);
  std::optional<Expression> aggregated(int depth, Type type, bool is_for_keyword) const;
  std::int64_t window_width(bool holds_block);
  /// Nothing for a window that ends at its own record, or for a block.
  std::optional<std::int64_t> window_start(std::int64_t width);

  Dice& dice_;
  const Repertoire& repertoire_;
  Palette palette_;
  Scope scope_;
  /// What it has made, to be used again.
  std::vector<Expression> made_;
};

} // namespace rql::check
