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
constexpr std::int64_t longest_frame = 1 << 16;

/// The function goes on to frames eight times as long wherever three of those remain. The taps for its longest frames
/// get a column of their own, because threads can share recurrences only column by column.
void convolve_in_frames(const StatedCall& filter, std::int64_t frame) {
  const auto framed = [&](std::span<const double> taps, std::int64_t shortest) {
    return call_like(filter.call, framed_function, {filter.argument, Expr::setting(taps), Expr::setting(shortest)});
  };
  std::vector<double> taps = filter.facts.taps;
  std::int64_t longest = frame;
  while (std::ssize(taps) > 3 * 8 * longest && 8 * longest <= longest_frame) longest *= 8;
  if (longest == frame) {
    filter.call.replace_with(framed(taps, frame));
    return;
  }
  const Column early =
      filter.column.add_beside(framed(std::span(taps).first(static_cast<std::size_t>(longest)), frame));
  std::fill_n(taps.begin(), longest, 0);
  const Column late = filter.column.add_beside(framed(taps, longest));
  filter.call.replace_with(Expr::binary(Kind::add, early.view(), late.view()));
}

void run(Plan plan) {
  const auto least_taps = plan.option<std::int64_t>("least_taps");
  const auto frame = plan.option<std::int64_t>("frame");
  for (const StatedCall& filter : stated_calls(plan, Kind::recurrence_call)) {
    const std::int64_t taps = std::ssize(filter.facts.taps);
    if (taps == 0) continue;
    if (frame < 16 || frame > longest_frame || !std::has_single_bit(static_cast<std::uint64_t>(frame))) {
      error(filter.call, "the option 'frame' of convolveByFft must be a power of 2 from 16 to 65536, not {}", frame);
      return;
    }
    if (taps < least_taps || taps <= frame) {
      remark(filter.call, "its {} taps are applied directly, because that is quicker for so few", taps);
    } else if (can_call(plan, framed_function, filter.call)) {
      remark(filter.call, "all but the first {} of its {} taps are applied by Fourier transforms", frame, taps);
      convolve_in_frames(filter, frame);
    }
  }
}

} // namespace

RQL_PASS(.name = "convolveByFft", .summary = "Computes a long filter of finite response by Fourier transforms.",
         .needs = {rql::property::columns},
         .options = {rql::option<std::int64_t>("least_taps", "A shorter filter is applied directly.", "160"),
                     rql::option<std::int64_t>("frame", "The rows of the shortest frame, a power of 2.", "32")},
         .run = run, .level = 3, .inexact = true, .tolerance = 1e-12)
