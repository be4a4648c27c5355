// Checks that the condition of each WHERE and WHILE gives one number. Changes nothing.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void check(From clause) {
  const Stream condition = clause.input(1);
  const std::string_view word = clause.is(Kind::where) ? "WHERE" : "WHILE";
  const Field field = condition.fields().front();
  if (condition.width() != 1)
    error(field, "The condition of {} gives {} values for each record instead of one", word, condition.width())
        .help("name one slot, or fold them into one value first");
  else if (field.shape().type == Type::string)
    error(field, "The condition of {} is a STRING, which is neither true nor false", word)
        .help("compare it with something, as in label = 'N'");
}

void check_conditions(Plan plan) {
  for (const Stream stream : plan.streams())
    if (const From from = stream.from(); from && (from.is(Kind::where) || from.has(Key::runs))) check(from);
}

} // namespace

RQL_PASS(.name = "checkConditions", .summary = "Checks that the condition of each WHERE and WHILE gives one number.",
         .needs = {property::shapes}, .run = check_conditions, .level = 3)
