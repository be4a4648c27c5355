// Gives the condition of each WHERE and WHILE a stream of its own, over the same input:
//
//     SELECT x STREAM q FROM a + b WHERE c        becomes        SELECT c STREAM helper FROM a + b
//                                                                SELECT x STREAM q FROM where(a + b, helper)
//
// From here on a condition is a field like any other, so it may hold whatever a list may, and no other pass needs to
// know of it. Both conditions see every record of the input.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void extract(Plan plan, From clause) {
  const Stream query = Stream::holding(clause);
  const auto condition = clause.Node::operand<Expr>(1);
  From input = clause.operand(0);
  if (input.is(Kind::where)) input = input.operand(0);
  const Stream helper = plan.add_helper(condition, input, {condition});
  const From read = From::read(helper.name());
  // Each instance of a generator has its own.
  if (query.has(Key::instances) && !helper.walk(Kind::ordinal).empty()) {
    helper.set(Key::instances, query.get<std::int64_t>(Key::instances));
    read.append(Node::create(Kind::ordinal));
  }
  condition.Node::replace_with(read);
}

void extract_conditions(Plan plan) {
  for (const Kind kind : {Kind::where, Kind::every})
    for (const From clause : plan.root().walk<From>(kind))
      if (clause.operand_count() == 2 && !clause.operand(1).is(Kind::read)) extract(plan, clause);
}

} // namespace

RQL_PASS(.name = "extractConditions", .summary = "Gives the conditions of WHERE and WHILE streams of their own.",
         .needs = {property::whole_from}, .run = extract_conditions, .level = 3)
