#include "apps/verify/random/sketch.hpp"

#include <fmt/format.h>

namespace rql::check {
namespace {

std::string text_as_operand(const Term& term) {
  const bool is_compound =
      term.form == Term::Form::prefix || term.form == Term::Form::infix || term.form == Term::Form::postfix;
  return is_compound ? "(" + text_of(term) + ")" : text_of(term);
}

std::vector<std::string> texts_of(const std::vector<Term>& terms) {
  std::vector<std::string> texts;
  for (const Term& term : terms) texts.push_back(text_of(term));
  return texts;
}

std::string text_of_call(const Term& call) {
  std::vector<std::string> arguments = texts_of(call.operands);
  arguments.insert(arguments.end(), call.settings.begin(), call.settings.end());
  if (call.is_across) return fmt::format("{}(ACROSS {})", call.name, fmt::join(arguments, ", "));
  if (call.earliest)
    return fmt::format("{}({} : {} TO {})", call.name, fmt::join(arguments, ", "), *call.earliest,
                       *call.earliest + call.number - 1);
  return fmt::format("{}({}{})", call.name, fmt::join(arguments, ", "),
                     call.number > 0 ? fmt::format(" : {}", call.number) : "");
}

std::string clauses_of(const Select& select) {
  std::string where = select.where ? " WHERE " + text_of(*select.where) : "";
  if (select.every == 0) return where;
  if (select.runs) return where + " WHILE " + text_of(*select.runs);
  if (select.is_whole) return where + " EVERY ALL";
  return fmt::format("{} EVERY {}{}", where,
                     select.duration > 0 ? spelled(select.duration) + "s" : spelled(select.every),
                     select.is_partial ? " PARTIAL" : "");
}

} // namespace

std::vector<Term*> Select::terms() {
  std::vector<Term*> all{&from};
  for (Term& field : fields) all.push_back(&field);
  for (Rule& rule : rules) all.push_back(&rule.condition);
  if (where) all.push_back(&*where);
  if (runs) all.push_back(&*runs);
  return all;
}

std::string column_name(std::size_t slot) { return slot < 3 ? std::string(1, "xyz"[slot]) : fmt::format("x{}", slot); }

std::string spelled(const Fraction& number) {
  return number.denominator() == 1 ? std::to_string(static_cast<std::int64_t>(number.numerator())) : number.to_string();
}

std::string text_of(const Term& term) {
  switch (term.form) {
  case Term::Form::literal:
  case Term::Form::stream: return term.name;
  case Term::Form::slot: return term.number < 0 ? term.name + "[_]" : fmt::format("{}[{}]", term.name, term.number);
  case Term::Form::prefix:
    // A minus directly before a number would be part of it.
    if (term.operands[0].form == Term::Form::literal) return fmt::format("{}({})", term.name, term.operands[0].name);
    return term.name + (term.name == "NOT" ? " " : "") + text_as_operand(term.operands[0]);
  case Term::Form::infix:
    return fmt::format("{} {} {}", text_as_operand(term.operands[0]), term.name, text_as_operand(term.operands[1]));
  case Term::Form::postfix:
    return text_as_operand(term.operands[0]) + term.name +
           (term.settings.size() == 1 ? term.settings[0] : fmt::format("({})", fmt::join(term.settings, ",")));
  case Term::Form::call: return text_of_call(term);
  }
  return {};
}

std::string text_of(const Declaration& declaration, std::string_view path) {
  std::vector<std::string> columns;
  for (const value::Field& column : declaration.columns) {
    const std::int64_t size = column.shape.type == Type::string ? column.shape.length : column.count;
    columns.push_back(
        fmt::format("{} {}{}", column.name, name_of(column.shape.type), size > 1 ? fmt::format("[{}]", size) : ""));
  }
  return fmt::format("DECLARE {} STREAM {}, {} FILE '{}'", fmt::join(columns, ", "), declaration.name,
                     spelled(declaration.interval), path);
}

std::string text_of(const Sketch& sketch) {
  std::string text;
  for (const Declaration& each : sketch.declarations) text += text_of(each, each.name + ".txt") + '\n';
  for (const Select& each : sketch.selects) {
    text += fmt::format("SELECT {} STREAM {} FROM {}{}{}\n",
                        each.fields.empty() ? "*" : fmt::to_string(fmt::join(texts_of(each.fields), ", ")), each.name,
                        text_of(each.from), clauses_of(each), each.storage);
    for (std::size_t rule = 0; rule < each.rules.size(); ++rule)
      text += fmt::format("RULE r{} ON {} WHEN {} DO {}\n", rule, each.name, text_of(each.rules[rule].condition),
                          each.rules[rule].action);
  }
  return text;
}

} // namespace rql::check
