// Cuts a recurrence whose past fades, such as a stable filter, into frames that each start from rest a little early.
//
// Threads and parts can then take frames by themselves, with the same bits among them. A result differs from that of
// one unbroken run only in the rounding errors that it has gathered. A call is left alone unless it states its sections
// or its fading, so this pass comes after those that merge calls.
#include <rql/column_pass.hpp>

#include "../common/settling.hpp"

namespace {

using namespace rql;

constexpr double longest_fading = 1 << 26;
/// The warm-ups add an eighth to the work.
constexpr std::int64_t warm_ups_in_a_frame = 8;

void run(Plan plan) {
  const auto least_frame = plan.option<std::int64_t>("least_frame");
  for (const Expr call : plan.expressions(Kind::recurrence_call)) {
    if (call.has(Key::frame) || call.has_unknown(Role::semantic)) continue;
    const Facts facts = call.facts();
    if (facts.fading == 0 && facts.sections.empty()) {
      remark(call, "it is computed from its start, because it does not state that it forgets");
      continue;
    }
    const double values =
        facts.fading != 0 ? static_cast<double>(facts.fading) : values_to_settle(facts.sections, below_rounding);
    if (!(values < longest_fading)) {
      remark(call, "it is computed from its start, because it forgets too slowly");
      continue;
    }
    const auto fading = static_cast<std::int64_t>(std::ceil(values));
    // A few NULLs should not spoil a warm-up.
    const std::int64_t warm_up = fading + fading / 8 + 8;
    const std::int64_t frame = std::max(least_frame, warm_ups_in_a_frame * warm_up);
    call.set(Key::frame, frame).set(Key::warm_up, warm_up).set(Key::fading, fading);
    remark(call, "it starts afresh every {} records, after {} of warm-up", frame, warm_up);
  }
}

} // namespace

RQL_PASS(.name = "warmUpFilters", .summary = "Lets a recurrence whose past fades start anywhere.",
         .needs = {rql::property::columns},
         .options = {rql::option<std::int64_t>("least_frame", "The fewest records in a frame.", "4096")}, .run = run,
         .level = 3, .inexact = true, .tolerance = 1e-9)
