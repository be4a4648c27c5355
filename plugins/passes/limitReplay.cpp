// Lets a recurrence of finite memory, such as `fir`, start just so far before the rows that are wanted.
//
// Any other recurrence must see all its rows, so threads can only follow one another through it, and each part of a run
// computes it from the start. One that keeps only its last value through any gap, as `diff` does, is given frames with
// a long warm-up, in which there is nearly always such a value. The bundled functions keep their bits.
#include <algorithm>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

constexpr std::int64_t longest_memory = std::int64_t{1} << 32;
constexpr std::int64_t values_in_a_frame = 1 << 14;
constexpr std::int64_t least_frame = 128;

void run(Plan plan) {
  for (const Expr call : plan.expressions(Kind::recurrence_call)) {
    if (call.has(Key::frame) || call.has_unknown(Role::semantic)) continue;
    const Facts facts = call.facts();
    if (facts.memory != 0 && facts.memory <= longest_memory && facts.frame <= longest_memory) {
      const std::int64_t warm_up = (facts.memory + facts.frame - 2) / facts.frame * facts.frame;
      call.set(Key::frame, facts.frame).set(Key::warm_up, warm_up);
      remark(call, "a thread or a part can start it {} records before those that it wants", warm_up);
    } else if (facts.fading == 1) {
      const std::int64_t frame = std::max(least_frame, values_in_a_frame / Column::of(call).width());
      call.set(Key::frame, frame).set(Key::warm_up, frame / 16).set(Key::fading, 1);
      remark(call, "a thread or a part can start it shortly before each {} records", frame);
    }
  }
}

} // namespace

RQL_PASS(.name = "limitReplay", .summary = "Lets a recurrence of finite memory start anywhere.",
         .needs = {rql::property::columns}, .run = run, .level = 3, .inexact = true, .tolerance = 1e-15)
