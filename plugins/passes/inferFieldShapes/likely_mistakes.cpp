#include "likely_mistakes.hpp"

#include <set>
#include <unordered_set>

#include <rql/messages.hpp>

namespace {

using namespace rql;

/// The parser gives a division its spelling if it is of two whole numbers, as written, and leaves a remainder.
void check_division(Expr division) {
  const auto spelling = division.find<std::string_view>(Key::spelling);
  const auto dividend = spelling ? division.left().value<std::int32_t>() : std::nullopt;
  const auto divisor = spelling ? division.right().value<std::int32_t>() : std::nullopt;
  if (!dividend || divisor.value_or(0) == 0) return;
  warning(division, "{} is an integer division, which gives {}", *spelling, std::int64_t{*dividend} / *divisor)
      .help("write {}.0/{} for a FLOAT", *dividend, *divisor);
}

void check_negations(Expr expression) {
  fold<Shape>(expression, [](Expr node, std::span<const Shape> operands) {
    const Shape shape = node.result_shape(operands).shape;
    if (node.is(Kind::negate) && (shape.type == Type::byte || shape.type == Type::uint))
      warning(node, "'-' on a {} gives NULL for any value but 0, since that type has no negative numbers", shape.type)
          .help("write -int(b) for the negative number, or ~b for the bitwise complement");
    return shape;
  });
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

  // Few streams hold a negation, and only those are typed a second time.
  std::unordered_set<Stream> checked;
  for (const Expr negation : plan.expressions(Kind::negate))
    if (const Stream stream = Stream::holding(negation); checked.insert(stream).second)
      for (const Expr expression : stream.expressions()) check_negations(expression);
}
