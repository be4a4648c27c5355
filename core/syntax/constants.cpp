#include "core/syntax/constants.hpp"

#include <fmt/core.h>

namespace rql::syntax {

const Constants::Constant* Constants::find(std::string_view name) const {
  const auto found = constants_.find(name);
  return found != constants_.end() ? &found->second : nullptr;
}

Constants::Constant& Constants::add(std::string_view name, Location location) {
  return constants_.emplace(name, Constant{location}).first->second;
}

std::vector<std::string_view> Constants::names() const {
  std::vector<std::string_view> all;
  all.reserve(constants_.size());
  for (const auto& each : constants_) all.push_back(each.first);
  return all;
}

std::optional<Number> Constants::read(Tokens& tokens) {
  const Location start = tokens.current().location;
  const bool is_negated = tokens.accept(Symbol::minus);
  const Token token = tokens.take();
  const std::string_view name = tokens.text(token).substr(1);
  const auto found = constants_.find(name);
  if (found == constants_.end()) {
    if (!check_constant_name(tokens.messages(), name, token.location) || tokens.messages().is_full()) return {};
    tokens.messages().error(
        token.location, fmt::format("constant ?{} is not declared; LET must precede its first use", abridged(name, 40)),
        did_you_mean(name, names()));
    return {};
  }

  found->second.is_used = true;
  if (!found->second.list.empty())
    tokens.messages().error(tokens.since(start),
                            fmt::format("constant ?{} is a list, and one number is needed here", abridged(name, 40)),
                            {"a list can only be a whole setting, as in fir(x, ?TAPS)"});
  std::optional<Number> number = found->second.value;
  if (!number) return {};
  number->location = tokens.since(start);
  number->constant = tokens.text(token);
  if (!is_negated) return number;
  number->negate();
  const Type type = number->form == Number::Form::whole ? number->type_in_expression() : number->type;
  if (type == Type::none || number->as(type) != plan::Value()) return number;
  tokens.messages().error(number->location,
                          fmt::format("{} is out of range for {} once negated", number->subject({}), name_of(type)),
                          {fmt::format("that gives {}", abridged(number->text, 40))});
  return {};
}

const std::vector<double>& Constants::read_list(Tokens& tokens) {
  Constant& constant = constants_.at(tokens.text(tokens.take()).substr(1));
  constant.is_used = true;
  return constant.list;
}

void Constants::warn_of_unused(Messages& messages) const {
  for (const auto& [name, constant] : constants_)
    if (!constant.is_used)
      messages.warning(constant.name, fmt::format("constant ?{} is declared but never used", abridged(name, 40)));
}

bool check_constant_name(Messages& messages, std::string_view name, Location location) {
  if (name.find('$') == std::string_view::npos) return true;
  messages.error(location, fmt::format("constant ?{} must not contain '$'", abridged(name, 40)),
                 {"'$' belongs to the instances of a generator"});
  return false;
}

} // namespace rql::syntax
