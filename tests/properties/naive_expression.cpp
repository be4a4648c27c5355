#include "tests/properties/naive_expression.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <span>
#include <utility>

#include "tests/properties/probes.hpp"

namespace rql::naive {
namespace {

using check::Term;
using Operands = std::vector<Expression>;
using Values = std::vector<Value>;

const std::set<std::string> aggregates{"MIN",  "MAX",    "AVG",  "SUMC",     "count",   "first",
                                       "last", "merged", "seen", "followed", "minimum", "maximum"};
const std::set<std::string> recurrences{"previous", "diff",    "ffill", "cumsum",
                                        "rising",   "holdoff", "latch", "remembered"};
const std::set<std::string> operators{"behind", "padded", "ahead", "edged", "clipped"};

Values values_at(const Operands& operands, std::int64_t n) {
  Values values;
  for (const Expression& operand : operands) values.push_back(operand.at(n));
  return values;
}

Values nulls_like(const Operands& operands) {
  Values values;
  for (const Expression& operand : operands) values.push_back({operand.shape});
  return values;
}

/// It exists where all its operands do.
Expression over(const Operands& operands, Shape shape, std::function<Value(std::int64_t)> at) {
  Expression made{shape, std::move(at)};
  for (const Expression& operand : operands) {
    made.reach = std::max(made.reach, operand.reach);
    made.ahead = std::max(made.ahead, operand.ahead);
    made.is_of_blocks |= operand.is_of_blocks;
  }
  return made;
}

Expression row_by_row(const Operands& operands, const std::function<Value(const Values&)>& compute) {
  return over(operands, compute(nulls_like(operands)).shape,
              [=](std::int64_t n) { return compute(values_at(operands, n)); });
}

Value literal(const std::string& spelling, Type decimals) {
  if (spelling.starts_with('\'')) return text(spelling.substr(1, spelling.size() - 2), std::ssize(spelling) - 2);
  if (spelling.find('.') != std::string::npos)
    return floating(decimals, decimals == Type::float32 ? std::stof(spelling) : std::stod(spelling));
  return exact(Type::integer, std::stoll(spelling));
}

/// One of some values, in the higher of their types; for texts, as wide as all of them.
Value chosen(const Value* choice, std::span<const Value> among) {
  Shape shape;
  for (const Value& each : among) shape = {std::max(shape.type, each.type()), shape.length + each.shape.length};
  Value value = choice != nullptr ? convert(*choice, shape.type) : Value{};
  value.shape = shape;
  return value;
}

Value scalar(const Term& term, const Values& x) {
  if (term.name == "if")
    return chosen(x[0].null       ? nullptr
                  : is_true(x[0]) ? &x[1]
                  : x.size() > 2  ? &x[2]
                                  : nullptr,
                  std::span(x).subspan(1));
  if (term.name == "coalesce") return chosen(chosen(&x[0], x).null ? &x[1] : &x[0], x);
  if (term.name != "to_string") return call(term.name, x[0]);
  Value value = convert(x[0], Type::string);
  value.shape.length = term.number > 0 ? term.number : 32;
  return value;
}

/// The newest value, unless an older one is strictly beyond it.
Value extreme(const Values& newest_first, bool greatest) {
  Value best = newest_first[0];
  for (const Value& each : newest_first)
    if (best.null || is_true(binary(greatest ? ">" : "<", each, best))) best = each;
  return best;
}

/// `window` is newest first.
Value folded(const std::string& name, Values window) {
  if (std::isupper(name[0]) != 0) return aggregate(name, window, false);
  if (name == "minimum" || name == "maximum") return extreme(window, name == "maximum");
  Value none{name == "first" || name == "last" ? window[0].shape : Shape{Type::uint}};
  std::erase_if(window, [](const Value& each) { return each.null; });
  std::ranges::reverse(window);
  if (name == "count") return exact(Type::integer, window.size());
  if (window.empty()) return none;
  if (name == "first" || name == "last") return name == "first" ? window.front() : window.back();
  std::uint32_t digest = 0;
  for (const Value& each : window) {
    const double x = convert(each, Type::float64).real;
    digest = name == "followed" ? digest + fingerprint(x) : digest_with(digest, x);
  }
  return exact(Type::uint, digest);
}

/// A plain window must exist whole, and around a block's aggregate its rows are the blocks. In a block or in `a TO b`,
/// the rows that do not exist are NULL.
Expression aggregated(const Term& term, const Expression& argument, const Context& context) {
  const std::int64_t rows = term.number;
  const std::int64_t step = argument.is_of_blocks ? context.every : 1;
  const std::int64_t latest = term.earliest ? (*term.earliest + rows - 1) * step : 0;
  const auto at = [name = term.name, argument, width = term.number, blocks = context.blocks, step, latest,
                   end = context.input->end, first = context.input->origin + argument.reach](std::int64_t n) {
    Values window;
    const std::int64_t oldest = width > 0 ? n + latest - (width - 1) * step : blocks.first_of(n);
    for (std::int64_t row = n + latest; row >= oldest; row -= step)
      window.push_back(row < first || row >= end ? Value{argument.shape} : argument.at(row));
    return folded(name, window);
  };
  return {folded(term.name, {Value{argument.shape}}).shape, at,
          argument.reach + (term.number > 0 && !term.earliest ? (rows - 1) * step : 0),
          term.number == 0 || argument.is_of_blocks, argument.ahead + std::max<std::int64_t>(latest, 0)};
}

Expression operated(const Term& term, const Expression& argument, const Context& context) {
  const std::int64_t step = argument.is_of_blocks ? context.every : 1;
  const auto reach = reach_of_probe(term.name);
  Expression made = over({argument}, {Type::float64}, [=, name = term.name, input = context.input](std::int64_t n) {
    // These count steps from n.
    const std::int64_t first = -((n - input->origin - argument.reach) / step);
    const std::int64_t end = (input->end - 1 - n) / step;
    return probed(name, reach.first, reach.second, first, std::min(end, reach.second) + 1,
                  [&](std::int64_t k) { return argument.at(n + k * step); });
  });
  made.ahead += reach.second * step;
  return made;
}

/// What a recurrence remembers, and what it makes of each row.
struct Memory {
  std::string name;
  std::int64_t width;
  Value last;
  double total = 0;
  std::uint32_t digest = 0;
  bool is_set = false;
  std::int64_t row = 0;
  std::int64_t last_firing = -width - 1;

  Value step(const Values& x) {
    ++row;
    if (name == "remembered")
      return exact(Type::uint, digest = digest_with(digest, x[0].null ? -1 : convert(x[0], Type::float64).real));
    if (name == "latch") return exact(Type::integer, is_set = is_true(x[0]) || (is_set && !is_true(x[1])));
    if (name == "ffill") return x[0].null ? last : last = x[0];
    if (name == "previous") return x[0].null ? x[0] : std::exchange(last, x[0]);
    if (name == "diff") return binary("-", x[0], x[0].null ? last : std::exchange(last, x[0]));
    if (name == "cumsum") {
      const Value real = convert(x[0], Type::float64);
      return real.null || !std::isfinite(real.real) ? Value{{Type::float64}}
                                                    : floating(Type::float64, total += real.real);
    }
    if (x[0].null) return {{Type::integer}};
    if (name == "rising") return exact(Type::integer, is_true(x[0]) > std::exchange(is_set, is_true(x[0])));
    const bool fires = is_true(x[0]) && row - last_firing > width;
    if (fires) last_firing = row;
    return exact(Type::integer, fires);
  }
};

/// It starts at the first row where its own arguments exist. Around a block's aggregate, its rows are the blocks.
Expression recurring(const Term& term, const Operands& operands, const Context& context) {
  const Memory at_rest{term.name, term.number, {operands[0].shape}};
  Expression made = over(operands, Memory(at_rest).step(nulls_like(operands)).shape, {});
  const std::int64_t step = made.is_of_blocks ? context.every : 1;
  std::int64_t start = step - 1;
  while (start - made.reach < context.input->origin) start += step;
  const auto history = std::make_shared<std::pair<Memory, Values>>(at_rest, Values());
  made.at = [=](std::int64_t n) {
    auto& [memory, results] = *history;
    while (start + step * std::ssize(results) <= n)
      results.push_back(memory.step(values_at(operands, start + step * std::ssize(results))));
    return results.at((n - start) / step);
  };
  return made;
}

Expression without_gaps(Expression whole, const Context& context) {
  if (context.hides_gaps && !whole.is_of_blocks)
    whole.at = [at = whole.at, shape = whole.shape, input = context.input](std::int64_t n) {
      return input->exists(n) ? at(n) : Value{shape};
    };
  return whole;
}

Expression position(const std::string& name, const Stream& input) {
  const Fraction unit = input.is_single ? 0 : name == "time" ? input.interval : 1;
  return {{Type::float64}, [unit](std::int64_t n) {
            return floating(Type::float64,
                            static_cast<double>(n * unit.numerator()) / static_cast<double>(unit.denominator()));
          }};
}

bool is_literals_alone(const Term& term) {
  if (term.form == Term::Form::literal) return !term.name.starts_with('\'');
  return (term.form == Term::Form::prefix || term.form == Term::Form::infix) && term.name.find_first_of("+-*/^") == 0 &&
         std::ranges::all_of(term.operands, is_literals_alone);
}

Value with_doubles(const Term& term) {
  if (term.form == Term::Form::literal) return literal(term.name, Type::float64);
  const Value first = with_doubles(term.operands[0]);
  return term.operands.size() == 1 ? unary(term.name, first) : binary(term.name, first, with_doubles(term.operands[1]));
}

/// In the highest type of all the slots of its channel.
Expression promoted_slot(const std::string& name, const Context& context) {
  const Stream& named = *context.streams.at(name);
  const std::int64_t first = context.offsets.at(name) + context.channel * named.length() % named.width();
  const Type type =
      std::ranges::max(std::span(context.input->shapes).subspan(first, named.length()), {}, &Shape::type).type;
  return {{type}, [input = context.input, slot = first + context.across_slot, type](std::int64_t n) {
            return convert(input->record(n)[slot], type);
          }};
}

/// It folds the slots of one channel, of which the last counts as the newest.
Expression folded_across(const Term& term, Context context) {
  const Stream* named = nullptr;
  for_each_term(term, [&](const Term& part) {
    if (part.form == Term::Form::slot && part.number < 0) named = context.streams.at(part.name);
  });
  Operands slots;
  context.channel = term.number;
  for (context.across_slot = named->length(); context.across_slot-- > 0;) {
    context.position = named->position(context.across_slot);
    slots.push_back(interpret(term.operands[0], context));
  }
  return without_gaps(row_by_row(slots, [name = term.name](const Values& x) { return folded(name, x); }), context);
}

Expression combined(const Term& term, const Operands& operands, const Context& context) {
  switch (term.form) {
  case Term::Form::literal:
    return row_by_row({}, [value = literal(term.name, Type::float32)](const Values&) { return value; });
  case Term::Form::prefix:
    return row_by_row(operands, [name = term.name](const Values& x) { return unary(name, x[0]); });
  case Term::Form::infix:
    return row_by_row(operands, [name = term.name](const Values& x) { return binary(name, x[0], x[1]); });
  case Term::Form::slot: {
    if (term.number < 0) return promoted_slot(term.name, context);
    const std::int64_t slot = context.offsets.at(term.name) + term.number;
    return {context.input->shapes.at(slot),
            [input = context.input, slot](std::int64_t n) { return input->record(n)[slot]; }};
  }
  default: break;
  }
  const bool remembers =
      aggregates.contains(term.name) || operators.contains(term.name) || recurrences.contains(term.name);
  if (remembers && !context.blocks.is_even() && std::ranges::any_of(operands, &Expression::is_of_blocks))
    *context.is_unknown = true;
  Operands skipping;
  for (const Expression& operand : operands) skipping.push_back(without_gaps(operand, context));
  if (aggregates.contains(term.name)) return aggregated(term, (term.number == 0 ? skipping : operands)[0], context);
  if (operators.contains(term.name)) return operated(term, skipping[0], context);
  if (recurrences.contains(term.name)) return recurring(term, skipping, context);
  if (term.name == "axis")
    return row_by_row({}, [value = floating(Type::float64, context.position)](const Values&) { return value; });
  if (operands.empty()) return without_gaps(position(term.name, *context.input), context);
  return row_by_row(operands, [term](const Values& x) { return scalar(term, x); });
}

} // namespace

Expression interpret(const Term& term, const Context& context) {
  if (term.is_across) return folded_across(term, context);
  Operands operands;
  for (const Term& operand : term.operands) operands.push_back(interpret(operand, context));
  Expression made = combined(term, operands, context);
  if (made.shape.type != Type::float64) return made;
  for (std::size_t i = 0; i < operands.size(); ++i)
    if (is_literals_alone(term.operands[i]))
      operands[i] = row_by_row({}, [value = with_doubles(term.operands[i])](const Values&) { return value; });
  return combined(term, operands, context);
}

const std::set<std::string>& modelled_functions() {
  static const std::set<std::string> names = [] {
    std::set<std::string> all{"Sqrt",   "tan",       "log",    "log2",       "sin",      "cos",       "exp",
                              "Floor",  "Ceil",      "round",  "trunc",      "Abs",      "IsZero",    "IsNonZero",
                              "isnull", "null2zero", "Length", "to_integer", "to_float", "to_double", "to_string",
                              "if",     "coalesce",  "index",  "time"};
    all.insert(operators.begin(), operators.end());
    all.insert(aggregates.begin(), aggregates.end());
    all.insert(recurrences.begin(), recurrences.end());
    return all;
  }();
  return names;
}

bool is_recurrence(const std::string& name) { return recurrences.contains(name); }

} // namespace rql::naive
