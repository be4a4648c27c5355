// Makes sure that a name denotes one stream. Substrates' names are composed from their operands', so underscores, or
// the hash that shortens a long name, can make two programs collide. Twins with equal programs are left alone.
#include <rql/pass.hpp>
#include <rql/substrates.hpp>

namespace {

using namespace rql;

void validate_names(Plan plan) {
  for (const Stream stream : plan.streams()) {
    if (!name_clashes(plan, stream)) continue;
    error(stream, "The name '{}' denotes two different programs", stream.name())
        .help(plan.find(stream.name()).is(Kind::substrate)
                  ? "two FROM subexpressions compose to this name; rename one of their streams"
                  : "the compiler needs this name for a FROM subexpression; rename the stream that has it");
  }
}

} // namespace

RQL_PASS(.name = "validateSubstratNameUniqueness", .summary = "Refuses a name that denotes two programs.",
         .needs = {property::intervals}, .establishes = {property::names_unambiguous}, .run = validate_names,
         .level = 3, .takes_like_fields = true)
