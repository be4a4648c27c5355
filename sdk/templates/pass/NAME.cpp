// Prints a note that names each public stream. Changes nothing.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void run(Plan plan) {
  for (const Stream stream : plan.streams(Kind::query))
    note(stream, "public stream '{}' has a record every {} s", stream.name(), stream.interval());
}

} // namespace

// The pass goes to the first place where its needs are met; <rql/properties.hpp> lists what it can need. One that
// rewrites expressions usually needs property::shapes and property::conditions_typed, and goes
// .after = "simplifyFieldExpressions". The level is that of the vocabulary which you have considered; on a plan with
// newer words, the pass's rewrites are dropped.
RQL_PASS(.name = "@NAME@", .summary = "Names each public stream.", .needs = {property::intervals}, .run = run,
         .level = 3)
