// Turns each argument that follows a function's parameters into a `setting`, which holds its value. Runs after
// generators expand, so that a setting may use `$`. Whether the function accepts the value is left to
// checkCallSettings.
#include <algorithm>
#include <unordered_set>

#include <rql/pass.hpp>

#include "setting_value.hpp"

namespace {

using namespace rql;

void read_settings_of(Plan plan, Expr call) {
  if (!call.has(Key::name)) return;
  const Form form = plan.form(call.name());
  if (!form.takes_settings || (call.is(Kind::call) && plan.is_expanded(call.name()))) return;
  const std::size_t count = call.operand_count();
  for (std::size_t i = form.parameters + (form.takes_index ? 1 : 0); i < count; ++i) {
    const Expr argument = call.operand(i);
    if (argument.is(Kind::setting)) continue;
    const Node setting = Node::create(Kind::setting, {}, argument);
    if (const std::optional<Flaw> flaw = put_value(argument, setting)) {
      const Message message = error(flaw->at, "Stream '{}' gives '{}' a setting that {}", Stream::holding(call).name(),
                                    call.name(), flaw->why);
      if (argument.is(Kind::equal) && argument.left().is(Kind::reference))
        message.help("settings go by their position, so leave out '{} ='", argument.left().name());
      if (!form.arguments.empty()) message.help("it is called as {}({})", call.name(), form.arguments);
    }
    argument.replace_with(setting);
  }
}

/// The parser lets a number of no type pass within any call, since it cannot tell which arguments are settings.
void refuse_other_numbers(Plan plan) {
  std::unordered_set<Node> within_macros;
  const std::vector<Expr> numbers = plan.expressions(Kind::number);
  if (numbers.empty()) return;
  std::vector<Expr> calls = plan.expressions(Kind::call);
  std::ranges::reverse(calls);
  for (const Expr call : calls)
    if (!within_macros.contains(call) && plan.is_expanded(call.name()))
      for (const Node node : call.walk()) within_macros.insert(node);

  for (const Expr number : numbers) {
    if (within_macros.contains(number)) continue;
    const auto refusal = number.get<std::string_view>(Key::refusal);
    const std::size_t line_end = refusal.find('\n');
    const Message message = error(number, "{}", refusal.substr(0, line_end));
    if (line_end != std::string_view::npos) message.help("{}", refusal.substr(line_end + 1));
  }
}

void read_settings(Plan plan) {
  for (const Kind kind :
       {Kind::operator_call, Kind::aggregate_call, Kind::across_call, Kind::recurrence_call, Kind::call})
    for (const Expr call : plan.expressions(kind)) read_settings_of(plan, call);
  refuse_other_numbers(plan);
}

} // namespace

RQL_PASS(.name = "readSettings", .summary = "Works out the constant arguments of functions, exactly.",
         .needs = {property::forms_resolved, property::calls_checked, property::generators_expanded},
         .establishes = {property::settings_read}, .run = read_settings, .level = 3)
