// Prints a note that names each public stream, and turns -(-x) into x.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void run(Plan plan) {
  for (const Stream stream : plan.streams(Kind::query))
    note(stream, "public stream '{}' has a record every {} s", stream.name(), stream.interval());

  // A name in a pattern matches any expression. This is only for a DOUBLE, since negating a whole number can overflow,
  // which gives NULL.
  for (const auto& [node, found] : plan.matches("-(-x)"))
    if (node.type() == Type::float64) node.replace_with("x", found);
}

} // namespace

// The pass goes to the first place where its needs are met; <rql/properties.hpp> lists what it can need. The level is
// that of the vocabulary which you have considered; on a plan with newer words, the pass's rewrites are dropped.
RQL_PASS(.name = "@NAME@", .summary = "Names each public stream, and drops double negations.",
         .needs = {property::shapes, property::conditions_typed}, .run = run, .level = 3)
