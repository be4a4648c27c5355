// Computes a long filter of finite response by Fourier transforms:
//
//     fir(x, taps)      becomes      fir_by_fft(x, taps, frame)
//
// That function has the same NULLs, puts its frames at fixed indices, and gives each result as soon as its value comes.
// Its rounding errors are in proportion to the largest values within a few lengths of the filter, so a result that the
// direct sum makes exactly 0 may come out as a tiny number.
#include <bit>

#include "common/calls.hpp"

namespace {

using namespace rql;

constexpr std::string_view framed_function = "rql.fir_by_fft";

void run(Plan plan) {
  const auto least_taps = plan.option<std::int64_t>("least_taps");
  const auto frame = plan.option<std::int64_t>("frame");
  for (const StatedCall& filter : stated_calls(plan, Kind::recurrence_call)) {
    const std::int64_t taps = std::ssize(filter.facts.taps);
    if (taps == 0) continue;
    if (frame < 16 || frame > 1 << 16 || !std::has_single_bit(static_cast<std::uint64_t>(frame))) {
      error(filter.call, "the option 'frame' of convolveByFft must be a power of 2 from 16 to 65536, not {}", frame);
      return;
    }
    if (taps < least_taps || taps <= frame) {
      remark(filter.call, "its {} taps are applied directly, because that is quicker for so few", taps);
    } else if (can_call(plan, framed_function, filter.call)) {
      remark(filter.call, "all but the first {} of its {} taps are applied by Fourier transforms", frame, taps);
      filter.call.replace_with(call_like(filter.call, framed_function,
                                         {filter.argument, Expr::setting(filter.facts.taps), Expr::setting(frame)}));
    }
  }
}

} // namespace

RQL_PASS(.name = "convolveByFft", .summary = "Computes a long filter of finite response by Fourier transforms.",
         .needs = {rql::property::columns},
         .options = {rql::option<std::int64_t>("least_taps", "A shorter filter is applied directly.", "192"),
                     rql::option<std::int64_t>("frame", "The rows of the shortest frame, a power of 2.", "32")},
         .run = run, .level = 3, .inexact = true, .tolerance = 1e-12)
