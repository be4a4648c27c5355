#include "likely_mistakes.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include <rql/convert.hpp>
#include <rql/messages.hpp>

namespace {

using namespace rql;

struct Typed {
  Expr node;
  Shape shape;
};

/// Whether a decimal literal, being a FLOAT, is further from its text than a DOUBLE would be.
bool loses_digits(Expr node) {
  const auto spelling = node.find<std::string_view>(Key::spelling);
  return spelling && node.is(Kind::constant) && convert<double>(*spelling) != node.find<double>(Key::value);
}

/// The parser gives a division its spelling if it is of two whole numbers, as written, and leaves a remainder.
void check_division(Expr division) {
  const auto spelling = division.find<std::string_view>(Key::spelling);
  const auto dividend = spelling ? division.left().value<std::int32_t>() : std::nullopt;
  const auto divisor = spelling ? division.right().value<std::int32_t>() : std::nullopt;
  if (!dividend || divisor.value_or(0) == 0) return;
  warning(division, "{} is an integer division, which gives {}", *spelling, std::int64_t{*dividend} / *divisor)
      .help("write {}.0/{} for a FLOAT", *dividend, *divisor);
}

void check(Typed operation, std::span<const Typed> operands) {
  const Type type = operation.shape.type;
  if (operation.node.is(Kind::negate) && (type == Type::byte || type == Type::uint))
    warning(operation.node, "'-' on a {} gives the bitwise complement, not a negative number", type)
        .help("convert the operand to INTEGER to negate it, or write '~' for the complement");
  if (type != Type::float64) return;
  for (const Typed operand : operands) {
    if (!loses_digits(operand.node)) continue;
    const auto spelling = operand.node.get<std::string_view>(Key::spelling);
    warning(operand.node, "the literal {} is a FLOAT, so as a DOUBLE it is {}", spelling,
            operand.node.get<double>(Key::value))
        .help("write to_double('{}') for full precision", spelling);
  }
}

/// To keep its bits, a floating AVG or SUMC adds up its whole window for every record.
void note_costly_sums(Plan plan) {
  constexpr std::int64_t costly_rows = 1000;
  std::set<std::pair<std::string_view, Aggregate>> noted;
  for (const Expr result : plan.expressions(Kind::window_result)) {
    const auto aggregate = result.get<Aggregate>(Key::aggregate);
    const Stream stream = Stream::holding(result);
    const auto group = stream.window_group_list().operand<WindowGroup>(result.get<std::size_t>(Key::group));
    if ((aggregate != Aggregate::avg && aggregate != Aggregate::sum) || group.rows() < costly_rows ||
        is_exact(group.get<Type>(Key::type)))
      continue;
    const std::string_view faster = aggregate == Aggregate::avg ? "mean" : "sum";
    // Once is enough for all the instances of a generator.
    if (plan.form(faster).kind == Kind::aggregate_call &&
        noted.emplace(stream.name().substr(0, stream.name().rfind('$')), aggregate).second)
      note(result, "a floating {} adds up all {} records again for each result, whereas {} costs the same at any width",
           aggregate, group.rows(), faster)
          .help("write {}(... : {}); it gives a DOUBLE, whose last bits may differ", faster, group.rows());
  }
}

} // namespace

void warn_of_likely_mistakes(Plan plan) {
  for (const Expr division : plan.expressions(Kind::divide)) check_division(division);
  note_costly_sums(plan);

  // Few streams hold anything suspect, and only those are typed a second time.
  std::unordered_set<Stream> suspects;
  for (const Expr negation : plan.expressions(Kind::negate)) suspects.insert(Stream::holding(negation));
  for (const Expr constant : plan.expressions(Kind::constant))
    if (loses_digits(constant)) suspects.insert(Stream::holding(constant));
  if (suspects.empty()) return;

  std::vector<Shape> shapes;
  for (const Stream stream : plan.streams()) {
    if (!suspects.contains(stream)) continue;
    for (const Expr expression : stream.expressions()) {
      fold<Typed>(expression, [&](Expr node, std::span<const Typed> operands) {
        shapes.resize(operands.size());
        std::ranges::transform(operands, shapes.begin(), &Typed::shape);
        const Typed typed{node, node.result_shape(shapes).shape};
        check(typed, operands);
        return typed;
      });
    }
  }
}
