// Types each rule's condition over its stream's output record, as inferFieldShapes types fields. Changes nothing.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void check_conditions(Plan plan) {
  for (const Rule rule : plan.root().walk<Rule>(Kind::rule)) {
    rule.condition().shape([rule](Expr at, const std::string& why) {
      error(at, "Stream '{}', '{}' rule condition: {}", Stream::holding(rule).name(), rule.name(), why);
    });
  }
}

} // namespace

RQL_PASS(.name = "checkRuleConditionShapes", .summary = "Checks that every rule condition can be evaluated.",
         .needs = {property::shapes}, .establishes = {property::conditions_typed}, .run = check_conditions, .level = 3,
         .takes_like_fields = true)
