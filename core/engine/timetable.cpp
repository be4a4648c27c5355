#include "core/engine/timetable.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {

using plan::NodeId;

Timetable::Timetable(const plan::Plan& plan, std::span<const StreamId> constants) {
  plan::Layouts layouts(plan);
  streams_.reserve(plan.operands(plan.root()).size());
  for (const NodeId node : plan.operands(plan.root())) {
    streams_.push_back({plan.kind(node) == Kind::source,
                        plan.fraction(node, Key::interval),
                        plan.integer(node, Key::origin),
                        plan.integer(node, Key::tail),
                        {}});
    if (!is_stream(plan.kind(node))) continue;
    // What it repeats is a constant.
    if (plan::is_computed(plan, node) && plan.kind(plan::from(plan, node)) == Kind::repeat) {
      add_operand(plan, plan::reads(plan, node)[1], {});
      continue;
    }
    for (const NodeId read : plan::reads(plan, node))
      add_operand(plan, read, layouts.dependence(plan::from(plan, node), streams_.back().operands.size()));
  }
  for (const StreamId constant : constants) streams_[constant].is_read = false;
}

/// To the newest stream.
void Timetable::add_operand(const plan::Plan& plan, NodeId read, const plan::Dependence& dependence) {
  const StreamId operand = plan.position(plan.referent(read));
  if (operand >= size() - 1)
    throw Error(Fault::plan, fmt::format("'{}' comes before a stream that it reads; the pipeline must sort the plan",
                                         abridged(plan::name(plan, plan.owner(read)))));
  const Reach& reach = dependence.reach;
  streams_.back().operands.push_back(
      {operand, reach, {reach.ratio, dependence.needed_phase, dependence.last_needed_phase, reach.offset}});
}

void Timetable::add_needs(std::span<Range> ranges) const {
  for (StreamId stream = size(); stream-- > 0;)
    for (const auto& [operand, reach, needed] : streams_[stream].operands)
      ranges[operand] = hull(ranges[operand], reach.of(ranges[stream]));
}

std::vector<std::int64_t> Timetable::ends(std::span<const std::int64_t> lengths,
                                          std::span<const std::int64_t> final_ends) const {
  std::vector<std::int64_t> ends(size());
  for (StreamId stream = 0; stream < size(); ++stream) {
    std::int64_t end = streams_[stream].is_read ? lengths[stream] : endless;
    for (const auto& [operand, reach, needed] : streams_[stream].operands) {
      const bool is_final = final_ends.empty() || ends[operand] >= final_ends[operand];
      if (ends[operand] != endless) end = std::min(end, (is_final ? needed : reach).first_reading(ends[operand]));
    }
    ends[stream] = std::max(end, streams_[stream].first);
  }
  return ends;
}

} // namespace rql::engine
