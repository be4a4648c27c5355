// Checks every call against the function table and spells its name canonically. Runs before generators expand, so a
// faulty template is reported once. Argument types are left to inferFieldShapes.
#include <rql/pass.hpp>
#include <rql/spelling.hpp>

namespace {

using namespace rql;

constexpr std::size_t arity_bits = 64;

bool accepts(const Callee& callee, std::size_t arguments) {
  return arguments < arity_bits && (callee.arities >> arguments & 1) != 0;
}

/// As in "1 argument" or "2 or 3 arguments".
std::string arities_of(const Callee& callee) {
  std::string counts;
  for (std::size_t count = 0; count < arity_bits; ++count)
    if (accepts(callee, count)) counts += format("{}{}", counts.empty() ? "" : " or ", count);
  return counts + (counts == "1" ? " argument" : " arguments");
}

/// A width suggests that a window aggregate was meant, which is a keyword and so not in the table.
void advise(Message message, Expr call, std::string_view nearest_function) {
  NearestName aggregate(call.name());
  for (const Aggregate each : {Aggregate::min, Aggregate::max, Aggregate::avg, Aggregate::sum})
    aggregate.consider(name_of(each));
  if (!nearest_function.empty() && (aggregate.best().empty() || !call.has(Key::length))) {
    message.suggest(nearest_function);
  } else if (!aggregate.best().empty()) {
    message.help("to fold the last N records, write {}(expression : N)", aggregate.best());
  } else if (call.has(Key::length)) {
    message.help("the window aggregates are MIN, MAX, AVG and SUMC");
  } else {
    message.help("'rql plugins' lists the functions, and 'rql new function' starts one of your own");
  }
}

void check(Plan plan, Expr call) {
  const std::string_view stream = Stream::holding(call).name();
  const Callee callee = plan.callee(call.name());
  if (!callee.found) {
    advise(error(call, "Stream '{}' calls '{}', which is not a known RQL function", stream, call.name()), call,
           callee.name);
    return;
  }
  call.set(Key::name, callee.name);

  if (!accepts(callee, call.operand_count()))
    error(call, "Stream '{}' calls '{}' with the wrong number of arguments: it takes {}, not {}", stream, callee.name,
          arities_of(callee), call.operand_count());
  if (const auto width = call.find<std::int64_t>(Key::length); width && !callee.takes_width) {
    error(call, "Stream '{}' calls '{}', which takes no width argument", stream, callee.name)
        .help("a window of records is written MIN, MAX, AVG or SUMC(expression : {})", *width);
  } else if (width && *width <= 0) {
    error(call, "Stream '{}' calls '{}' with a width that must be greater than zero", stream, callee.name);
  }
}

void check_function_calls(Plan plan) {
  for (const Expr call : plan.expressions(Kind::call)) check(plan, call);
}

} // namespace

RQL_PASS(.name = "checkFunctionCalls", .summary = "Checks the names and arities of functions.",
         .establishes = {property::calls_checked}, .run = check_function_calls, .level = 2)
