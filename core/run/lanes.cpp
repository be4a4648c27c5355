#include "core/run/lanes.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/plan/streams.hpp"

namespace rql::run {

std::vector<Lane> divide_into_lanes(const plan::Plan& plan, std::span<Target> targets, const LiveInput& live,
                                    bool in_step) {
  using Set = std::vector<std::size_t>;
  const std::span<const plan::NodeId> streams = plan.operands(plan.root());
  std::vector<Lane> lanes;
  if (in_step || live.sources().empty()) {
    Lane& all = lanes.emplace_back(Lane{Set(live.sources().size())});
    std::iota(all.sources.begin(), all.sources.end(), 0);
    for (const Target& target : targets) all.targets.push_back(&target);
    return lanes;
  }

  std::map<Set, std::size_t> numbers;
  const auto lane_of = [&](const Set& sources) {
    const auto [found, is_new] = numbers.try_emplace(sources, lanes.size());
    if (is_new) lanes.push_back({sources});
    return found->second;
  };
  std::vector<Set> depends_on(streams.size());
  for (std::size_t source = 0; source < live.sources().size(); ++source)
    lane_of(depends_on[live.sources()[source].entry->stream] = {source});
  for (engine::StreamId stream = 0; stream < streams.size(); ++stream) {
    if (!plan::is_computed(plan, streams[stream])) continue;
    for (const plan::NodeId read : plan::reads(plan, streams[stream])) {
      Set both;
      std::ranges::set_union(depends_on[stream], depends_on[plan.position(plan.referent(read))],
                             std::back_inserter(both));
      depends_on[stream] = std::move(both);
    }
  }
  for (Target& target : targets) {
    target.lane = lane_of(depends_on[target.stream]);
    lanes[target.lane].targets.push_back(&target);
  }
  return lanes;
}

} // namespace rql::run
