// Keeps a copy of each query's FROM as the user wrote it. The streams named there are the ones that the query may refer
// to, and their blocks follow from it however the plan is rewritten. The references themselves need no copy: the
// user's stay `reference`s and then `stream_slot`s, while those that passes make are `input_slot`s.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void snapshot(Plan plan) {
  // A substrate that a plugin has added this early may refer to streams, and be referred to, as a query may.
  for (const Stream stream : plan.streams())
    if (!stream.is(Kind::source) && !stream.has(Key::written_from))
      stream.set(Key::written_from, stream.from().clone());
}

} // namespace

RQL_PASS(.name = "snapshotNamedSourceRefs", .summary = "Records each FROM as it was written.",
         .needs = {property::whole_from, property::generators_expanded}, .establishes = {property::from_recorded},
         .run = snapshot, .level = 3)
