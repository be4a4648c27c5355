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

/// As in "1 argument", "2 or 3 arguments" or "at least 1 argument".
std::string arities_of(const Callee& callee, const Form& form) {
  std::string counts;
  for (std::size_t count = 0; count < arity_bits; ++count)
    if (accepts(callee, count) && (counts.empty() || !form.takes_settings))
      counts += format("{}{}", counts.empty() ? "" : " or ", count);
  return format("{}{} argument{}", form.takes_settings ? "at least " : "", counts, counts == "1" ? "" : "s");
}

bool has_width(Expr call) { return call.has(Key::length) || call.has(Key::duration); }

/// The keyword that a name misspells, or empty.
std::string nearest_reducer(std::string_view name) {
  NearestName nearest(name);
  for (const Aggregate each : {Aggregate::min, Aggregate::max, Aggregate::avg, Aggregate::sum})
    nearest.consider(name_of(each));
  return nearest.best();
}

/// A width suggests that a window aggregate was meant, which may be a keyword and so not in the table.
void advise(Plan plan, Message message, Expr call, std::string_view nearest_function) {
  const std::string reducer = nearest_reducer(call.name());
  const bool prefers_reducer = has_width(call) && plan.form(nearest_function).kind != Kind::aggregate_call;
  if (!reducer.empty() &&
      (nearest_function.empty() || prefers_reducer || lower_case(reducer) == lower_case(call.name()))) {
    message.help("to fold the last N records, write {}(expression : N)", reducer);
  } else if (!nearest_function.empty()) {
    message.suggest(nearest_function);
  } else if (has_width(call)) {
    message.help("the window aggregates are MIN, MAX, AVG, SUMC and those that 'rql plugins' lists");
  } else {
    message.help("'rql plugins' lists the functions, and 'rql new function' starts one of your own");
  }
}

void refuse_operator(Plan plan, Expr call, const Callee& callee) {
  const Message message = error(call, "Stream '{}' has '{}' in FROM, which is not a reducer or a stream operator",
                                Stream::holding(call).name(), call.name());
  if (const std::string reducer = nearest_reducer(call.name()); !reducer.empty()) {
    message.suggest(reducer);
  } else if (plan.form(callee.name).kind == Kind::operator_call) {
    message.suggest(callee.name);
  } else if (!callee.found) {
    message.help("the reducers are MIN, MAX, AVG and SUMC, and 'rql plugins' lists the operators");
  }
  if (callee.found) message.help("the function '{}' goes in the SELECT list", callee.name);
}

/// Of a scalar: the N of f(x : N) is the width of a STRING result.
void check_width(Expr call, const Callee& callee) {
  const std::string_view stream = Stream::holding(call).name();
  if (!callee.takes_width) {
    error(call, "Stream '{}' calls '{}', which takes no width argument", stream, callee.name)
        .help("a window of records belongs to an aggregate, as in AVG({}(...) : 10)", callee.name);
  } else if (call.has(Key::duration)) {
    error(call, "Stream '{}' calls '{}' with a duration, but its width is a number of bytes", stream, callee.name);
  } else if (call.get<std::int64_t>(Key::length) <= 0) {
    error(call, "Stream '{}' calls '{}' with a width that must be greater than zero", stream, callee.name);
  }
}

void check(Plan plan, Expr call) {
  if (!call.has(Key::name) || (call.is(Kind::call) && plan.is_expanded(call.name()))) return;
  const std::string_view stream = Stream::holding(call).name();
  const Callee callee = plan.callee(call.name());
  const Form form = plan.form(call.name());
  if (call.is(Kind::operator_call) && form.kind != Kind::operator_call) return refuse_operator(plan, call, callee);
  if (!callee.found)
    return advise(plan, error(call, "Stream '{}' calls '{}', which is not a known RQL function", stream, call.name()),
                  call, callee.name);
  call.set(Key::name, callee.name);

  const bool has_index = form.takes_index && call.operand_count() != 0 && call.operand(0).is(Kind::record_index);
  if (const std::size_t given = call.operand_count() - (has_index ? 1 : 0); !accepts(callee, given)) {
    const Message message = error(
        call, "Stream '{}' calls '{}' with the wrong number of arguments: it takes {}, not {}", stream, callee.name,
        given < arity_bits || !form.takes_settings ? arities_of(callee, form) : format("at most {}", arity_bits - 1),
        given);
    if (!form.arguments.empty()) message.help("write {}({})", callee.name, form.arguments);
  }
  if (form.kind == Kind::call && has_width(call)) check_width(call, callee);
}

void check_function_calls(Plan plan) {
  for (const Kind kind :
       {Kind::call, Kind::recurrence_call, Kind::aggregate_call, Kind::across_call, Kind::operator_call})
    for (const Expr call : plan.expressions(kind)) check(plan, call);
}

} // namespace

RQL_PASS(.name = "checkFunctionCalls", .summary = "Checks the names and arities of functions.",
         .establishes = {property::calls_checked}, .run = check_function_calls, .level = 3)
