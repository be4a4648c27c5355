// Drops all twins but the first and puts every producer before its consumers, which is the order of execution. The
// order by interval would not do: an interleave is faster than the streams that it reads.
#include <rql/order.hpp>
#include <rql/pass.hpp>

namespace {

using namespace rql;

void sort_topologically(Plan plan) {
  for (const Stream substrate : plan.streams(Kind::substrate))
    if (plan.find(substrate.name()) != substrate) substrate.erase();
  sort_by_dependency(plan);
}

} // namespace

RQL_PASS(.name = "topologicalSort", .summary = "Orders the streams for execution.",
         .needs = {property::intervals, property::names_unambiguous}, .establishes = {property::sorted},
         .run = sort_topologically, .level = 3, .takes_like_fields = true)
