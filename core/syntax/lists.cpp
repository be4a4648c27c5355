#include "core/syntax/lists.hpp"

#include <map>

#include <fmt/core.h>
#include <rql/detail/lists.hpp>

#include "core/syntax/constants.hpp"
#include "core/syntax/literals.hpp"

namespace rql::syntax {
namespace {

/// Four times what the longest filter takes. Each use of a list carries all of it, as text and as bytes.
constexpr std::size_t longest_list = 1 << 20;

double read_element(Tokens& tokens) {
  const std::optional<Number> number = tokens.after_sign() == Symbol::constant
                                           ? tokens.constants().read(tokens)
                                           : read_literal(tokens, "a number, such as 40, 0.5 or 1/3");
  if (!number) throw Abandoned{};
  const auto refuse = [&](std::string_view why) {
    tokens.fail_at(number->location, fmt::format("{} {}", number->subject("number"), why));
  };
  if (number->form == Number::Form::duration) refuse("is a duration, and a list holds plain numbers");
  if (number->has_zero_denominator) refuse("has a zero denominator");
  const plan::Value value = number->as(Type::float64);
  if (!std::holds_alternative<double>(value)) refuse("is out of range for a DOUBLE");
  return std::get<double>(value);
}

/// Calls `read_item` for each item up to the ']', which may follow a last comma.
void read_items(Tokens& tokens, const auto& read_item) {
  if (tokens.at(Symbol::close_bracket)) tokens.fail_at(tokens.current().location, "a list needs at least one number");
  do read_item();
  while (tokens.accept(Symbol::comma) && !tokens.at(Symbol::close_bracket));
  if (!tokens.accept(Symbol::close_bracket))
    tokens.fail("',' or ']'", {}, {"a list holds numbers with commas between them, and no arithmetic"});
}

/// `read_at(position)` takes one element.
std::vector<double> read_numbers(Tokens& tokens, const auto& read_at) {
  if (tokens.at(Symbol::constant)) return tokens.constants().read_list(tokens);
  std::vector<double> numbers;
  const auto read_number = [&] {
    if (numbers.size() == longest_list)
      tokens.fail_at(tokens.current().location,
                     fmt::format("the list has more than the limit of {} numbers", longest_list));
    numbers.push_back(read_at(numbers.size()));
  };
  std::size_t row_size = 0;
  const auto read_row = [&] {
    const Location start = tokens.expect(Symbol::open_bracket, "'[' to begin the next row").location;
    const std::size_t before = numbers.size();
    read_items(tokens, read_number);
    if (before == 0) row_size = numbers.size();
    if (const std::size_t size = numbers.size() - before; size != row_size)
      tokens.fail_at(tokens.since(start), fmt::format("this row has {} numbers, but the first has {}", size, row_size));
  };
  tokens.take();
  tokens.at(Symbol::open_bracket) ? read_items(tokens, read_row) : read_items(tokens, read_number);
  return numbers;
}

} // namespace

bool at_list(const Tokens& tokens) {
  if (!tokens.at(Symbol::constant)) return tokens.at(Symbol::open_bracket);
  const Constants::Constant* const constant = tokens.constants().find(tokens.text(tokens.current()).substr(1));
  return constant != nullptr && !constant->list.empty();
}

std::vector<double> read_list(Tokens& tokens) {
  return read_numbers(tokens, [&](std::size_t) { return read_element(tokens); });
}

plan::NodeId read_list_value(Tokens& tokens, plan::Plan& plan, bool may_be_setting) {
  constexpr std::string_view refusal = "a list of numbers can only be a function's setting";
  constexpr std::string_view advice = "as in fir(x, [0.25, 0.5, 0.25])";
  const Location start = tokens.current().location;
  std::map<std::size_t, plan::NodeId> named;
  const std::vector<double> numbers = read_numbers(tokens, [&](std::size_t position) {
    const plan::NodeId element = read_named_number(tokens, plan);
    if (element == plan::NodeId::none) return read_element(tokens);
    named[position] = element;
    return 0.0;
  });
  if (!may_be_setting) tokens.fail_at(tokens.since(start), refusal, {std::string(advice)});
  const plan::NodeId node = plan.create(named.empty() ? Kind::number : Kind::number_list, tokens.since(start));
  plan.set(node, Key::refusal, std::string_view(fmt::format("{}\n{}", refusal, advice)));
  if (!named.empty()) {
    for (std::size_t at = 0; at < numbers.size(); ++at)
      plan.append(node, named.contains(at) ? named[at] : make_constant(plan, {}, Type::float64, numbers[at]));
    return node;
  }
  plan.set(node, Key::value, std::string_view(detail::text_of_list(numbers)));
  plan.set(node, Key::numbers, detail::bytes_of_list(numbers));
  return node;
}

} // namespace rql::syntax
