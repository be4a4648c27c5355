#include "apps/verify/random/mutation.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace rql::check {
namespace {

using Form = Term::Form;

template <class Items>
auto& any_of_these(Dice& dice, Items& items) {
  return items[dice.between(0, std::ssize(items) - 1)];
}

std::int64_t large_width(Dice& dice) {
  const std::int64_t edge = dice.one_of({64, 128, 256, 256, 256, 512, 1024, 1024, 4096});
  return edge + dice.one_of({-1, 0, 1, 1, 44});
}

Term some_literal(Dice& dice) {
  return {Form::literal,
          dice.percent(60)
              ? dice.one_of({"0", "1", "2", "3", "-1", "-2", "4", "6", "7", "10", "255", "256", "65536", "2147483647"})
              : dice.one_of({"0.0", "1.0", "2.0", "3.0", "0.5", "0.1", "-1.0", "-2.0", "7.0", "1.0e10", "1.0e-10"})};
}

std::vector<Term*> expression_parts(Select& select) {
  std::vector<Term*> parts;
  for (Term* top : select.terms())
    if (top != &select.from) for_each_term(*top, [&](Term& part) { parts.push_back(&part); });
  return parts;
}

std::vector<Term*> from_parts(Select& select) {
  std::vector<Term*> parts;
  for_each_term(select.from, [&](Term& part) { parts.push_back(&part); });
  return parts;
}

/// Gives whether the term has a width or a distance.
bool set_extent(Term& term, std::int64_t extent) {
  if (term.form == Form::call && term.number > 0) {
    term.number = extent;
  } else if (term.form == Form::postfix && term.name == ">") {
    term.settings[0] = std::to_string(extent);
  } else if (term.form == Form::postfix && term.name == "@") {
    // Each slot of such a window is a field, which makes it dear to compile.
    term.settings[1] =
        fmt::format("{}{}", term.settings[1].starts_with('-') ? "-" : "", std::min<std::int64_t>(extent, 300));
  } else {
    return false;
  }
  return true;
}

class Mutator {
public:
  Mutator(Dice& dice, const Repertoire& repertoire, Sketch& sketch)
      : dice_(dice), repertoire_(repertoire), sketch_(sketch), select_(any_of_these(dice, sketch.selects)) {}

  void run() {
    const std::int64_t roll = dice_.between(0, 99);
    const std::vector<Term*> parts = expression_parts(select_);
    if (roll < 22) return change_declaration();
    if (roll < 30) return add_twin();
    if (roll < (select_.from.form == Form::stream ? 35 : 55) || parts.empty()) return change_from();
    Term& term = *dice_.one_of(parts);
    if (roll < 78) return change(term);
    if (roll < 86) return void(term = Term(*dice_.one_of(parts)));
    if (roll < 90) return void(term = some_literal(dice_));
    wrap(term);
  }

private:
  void change_declaration() {
    Declaration& declaration = any_of_these(dice_, sketch_.declarations);
    if (dice_.percent(20))
      return void(declaration.interval = declaration.interval * dice_.one_of<Fraction>({2, 3, {1, 2}, {2, 3}}));
    if (dice_.percent(10))
      return declaration.columns.push_back({column_name(declaration.columns.size()), declaration.columns.back().shape});
    const Shape shape{dice_.one_of({Type::integer, Type::float32, Type::float64, Type::uint, Type::byte})};
    any_of_these(dice_, declaration.columns).shape = shape;
    if (dice_.percent(50))
      for (value::Field& column : declaration.columns) column.shape = shape;
  }

  /// The same statement again, for a later mutation to make a little different, as bait for sharing.
  void add_twin() {
    Select twin = select_;
    twin.name = fmt::format("{}_{}", select_.name, sketch_.selects.size());
    for (Term* part : expression_parts(twin))
      if (part->form == Form::slot && part->name == select_.name) part->name = twin.name;
    const std::vector<Term*> parts = expression_parts(twin);
    if (!parts.empty()) change(*dice_.one_of(parts));
    sketch_.selects.push_back(std::move(twin));
  }

  void change_from() {
    if (select_.every > 0 && dice_.percent(50)) return void(select_.every = dice_.between(1, 9));
    if (const std::int64_t extent = dice_.between(1, 9); dice_.percent(25)) {
      // A rewrite may ask for extents that are equal.
      for (Term* each : from_parts(select_)) set_extent(*each, extent);
      return;
    }
    Term& part = *dice_.one_of(from_parts(select_));
    if (part.form == Form::infix && dice_.percent(60)) return std::swap(part.operands[0], part.operands[1]);
    if (part.form == Form::postfix && part.name == "@" && dice_.percent(50)) {
      std::string& length = part.settings[1];
      length = length.starts_with('-') ? length.substr(1) : "-" + length;
      return void(part.settings[0] = std::to_string(dice_.between(1, 3)));
    }
    if (dice_.percent(70) && set_extent(part, dice_.between(1, 9))) return;
    const Fraction slower =
        any_of_these(dice_, sketch_.declarations).interval * dice_.one_of<Fraction>({2, 3, {3, 2}, 5});
    if (part.form == Form::postfix && part.settings.size() == 1 && part.name != ">")
      return void(part.settings[0] = spelled(slower));
    part = dice_.percent(60) ? Term{Form::postfix, ">", {part}, {spelled(dice_.between(1, 4))}}
                             : Term{Form::postfix, "-", {part}, {spelled(slower)}};
  }

  void change(Term& term) {
    switch (term.form) {
    case Form::literal: term = some_literal(dice_); break;
    case Form::slot:
      if (dice_.percent(50)) return wrap(term);
      term.number = dice_.between(0, 2);
      break;
    case Form::prefix: term.name = dice_.one_of({"-", "NOT"}); break;
    case Form::infix:
      if (dice_.percent(30)) return std::swap(term.operands[0], term.operands[1]);
      term.name = some_sign_like(term.name);
      break;
    default:
      if (dice_.percent(50) && set_extent(term, dice_.between(1, 9))) break;
      term.name = some_function_like(term.name);
    }
  }

  std::string some_sign_like(const std::string& sign) {
    if (sign == "AND" || sign == "OR") return sign == "OR" ? "AND" : "OR";
    return sign.find_first_of("+-*/^") == 0 ? dice_.one_of({"+", "-", "*", "/", "^"})
                                            : dice_.one_of({"=", "!=", "<", "<=", ">", ">="});
  }

  std::string some_function_like(const std::string& name) {
    const host::Function* const old = repertoire_.find(name);
    if (old == nullptr) return dice_.one_of({"MIN", "MAX", "AVG", "SUMC"});
    for (int attempt = 0; attempt < 8; ++attempt)
      for (const host::Function* other : repertoire_.palette(dice_, true).functions)
        if (other->form == old->form && other->parameters == old->parameters) return other->name;
    return name;
  }

  void wrap(Term& term) {
    if (dice_.percent(20)) {
      term = {Form::prefix, "-", {term}};
    } else if (dice_.percent(50)) {
      term = {Form::infix, some_sign_like("+"), {term, some_literal(dice_)}};
    } else {
      term = {Form::call, some_function_like("Abs"), {term}};
    }
  }

  Dice& dice_;
  const Repertoire& repertoire_;
  Sketch& sketch_;
  Select& select_;
};

} // namespace

Sketch mutated(Dice& dice, const Repertoire& repertoire, Sketch sketch) {
  for (int count = dice.one_of({1, 1, 1, 2, 2, 3}); count > 0; --count) Mutator(dice, repertoire, sketch).run();
  return sketch;
}

Sketch widened(Dice& dice, Sketch sketch) {
  // Extents multiply along a chain of statements, so only one statement gets them.
  for (std::size_t attempt = 0; attempt < 2 * sketch.selects.size(); ++attempt) {
    Select& select = any_of_these(dice, sketch.selects);
    const Select before = select;
    if (select.every > 0 && dice.percent(50)) select.every = std::min<std::int64_t>(large_width(dice), 1100);
    for (Term* part : expression_parts(select))
      if (select.every == before.every && dice.percent(70)) set_extent(*part, large_width(dice));
    if (select.every == before.every && select.fields == before.fields)
      set_extent(*dice.one_of(from_parts(select)), large_width(dice));
    if (select.every != before.every || select.fields != before.fields || select.from != before.from) break;
  }
  return sketch;
}

Sketch narrowed(Dice& dice, Sketch sketch) {
  const auto at = sketch.selects.begin() + dice.between(0, std::ssize(sketch.selects) - 1);
  std::vector<Term>& fields = at->fields;
  if (sketch.selects.size() > 1 && dice.percent(50)) {
    sketch.selects.erase(at, at == sketch.selects.begin() || dice.percent(50) ? at + 1 : sketch.selects.end());
  } else if (!at->rules.empty() && dice.percent(50)) {
    at->rules.clear();
  } else if (fields.size() > 1) {
    const auto middle = fields.begin() + std::ssize(fields) / 2;
    dice.percent(50) ? fields.erase(fields.begin(), middle) : fields.erase(middle, fields.end());
  } else if (!fields.empty() && !fields[0].operands.empty()) {
    fields[0] = Term(dice.one_of(fields[0].operands));
  }
  return sketch;
}

} // namespace rql::check
