#include "core/base/origins.hpp"

#include <algorithm>

namespace rql {

Origins::Spot Origins::spot_of(Location expanded) const {
  const auto run_at = [this](std::uint32_t offset) {
    return std::ranges::upper_bound(runs, offset, {}, &Run::start)[-1];
  };
  const auto written = [](const Run& run, std::uint32_t offset) {
    return run.spot.location.offset + std::min(offset - run.start, run.spot.location.size);
  };
  const std::uint32_t end = expanded.offset + expanded.size;
  const Run first = run_at(expanded.offset);
  Run last = run_at(expanded.size > 0 ? end - 1 : end);
  const std::uint32_t start = written(first, expanded.offset);
  if (last.spot.call != first.spot.call || last.spot.file != first.spot.file || written(last, end) < start)
    last = first;
  return {first.spot.file, {start, written(last, end) - start}, first.spot.call};
}

Place Origins::place(Spot spot) const {
  constexpr std::size_t most_shown = 4;
  std::vector<Place> within;
  for (; spot.call != 0; spot = calls[spot.call - 1])
    if (within.size() < most_shown) within.insert(within.begin(), files[spot.file].place(spot.location));
  Place outermost = files[spot.file].place(spot.location);
  outermost.within = std::move(within);
  return outermost;
}

} // namespace rql
