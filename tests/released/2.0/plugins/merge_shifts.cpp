// An optimisation that the bundled set lacks: (a>i)>k becomes a>(i+k), which saves a stream and its buffer. A shift
// that the user made a query is public, so it stays.
#include <utility>

#include <rql/order.hpp>
#include <rql/pass.hpp>
#include <rql/substrates.hpp>

namespace {

using namespace rql;

bool is_shift(Stream stream) { return !stream.is(Kind::source) && stream.from().is(Kind::shift); }
std::int64_t distance(Stream shifted) { return shifted.from().get<std::int64_t>(Key::distance); }

void merge_shifts(Plan plan) {
  std::vector<std::string_view> bypassed;
  // Producers go first, so a chain of any length collapses in one sweep.
  for (const Stream outer : producers_first(plan)) {
    if (!is_shift(outer)) continue;
    const Stream inner = outer.from().input();
    if (!inner.is(Kind::substrate) || !is_shift(inner) || !copies_input(inner)) continue;
    const std::int64_t total = distance(inner) + distance(outer);
    if (!std::in_range<std::int32_t>(total)) continue;
    outer.from().replace_with(From::shift(inner.from().operand(0), total));
    bypassed.push_back(inner.name());
  }
  erase_unused_substrates(plan, bypassed);
}

} // namespace

RQL_PASS(.name = "mergeShifts", .summary = "Rewrites (a>i)>k to a>(i+k).",
         .needs = {property::intervals, property::names_unambiguous},
         .invalidates = {property::demands, property::capacities}, .run = merge_shifts, .level = 3)
