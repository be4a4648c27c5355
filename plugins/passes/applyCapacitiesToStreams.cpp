// Stores each stream's capacity: what its readers demand or, for a ring in memory, its RETENTION if that is more.
#include <algorithm>

#include <rql/pass.hpp>

namespace {

using namespace rql;

void apply_capacities(Plan plan) {
  for (const Stream stream : plan.streams()) {
    const bool in_memory = stream.find<Profile>(Key::profile) == Profile::memory;
    const std::int64_t ring = in_memory ? stream.find<std::int64_t>(Key::retention).value_or(0) : 0;
    stream.set(Key::capacity, std::max(stream.get<std::int64_t>(Key::demand), ring));
  }
}

} // namespace

RQL_PASS(.name = "applyCapacitiesToStreams", .summary = "Sizes each stream's buffer.", .needs = {property::demands},
         .establishes = {property::capacities}, .run = apply_capacities, .level = 3, .takes_like_fields = true)
