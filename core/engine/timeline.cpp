#include "core/engine/timeline.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {

using plan::NodeId;

Timeline::Timeline(const plan::Plan& plan, std::span<const StreamId> constants,
                   std::span<const SuppliedStream> supplied) {
  std::unordered_map<StreamId, std::int64_t> supplied_from;
  for (const auto& [stream, first] : supplied) supplied_from[stream] = first;
  plan::Layouts layouts(plan);
  streams_.reserve(plan.operands(plan.root()).size());
  for (const NodeId node : plan.operands(plan.root())) {
    streams_.push_back({plan.kind(node) == Kind::source,
                        plan.fraction(node, Key::interval),
                        plan.integer(node, Key::origin),
                        plan.integer(node, Key::tail),
                        {}});
    Stream& stream = streams_.back();
    if (const auto found = supplied_from.find(plan.position(node)); found != supplied_from.end()) {
      stream.is_read = true;
      stream.first = std::max(stream.first, found->second);
    } else if (is_stream(plan.kind(node))) {
      for (const NodeId read : plan::reads(plan, node))
        add_operand(plan, read, layouts.dependence(plan::from(plan, node), stream.operands.size()).reach);
    }
  }
  for (const StreamId constant : constants) streams_[constant].is_read = false;
}

/// To the newest stream. If the operand starts after its origin, that waits until it has all that a record reads.
void Timeline::add_operand(const plan::Plan& plan, NodeId read, const Reach& reach) {
  const StreamId operand = plan.position(plan.referent(read));
  if (operand >= size() - 1)
    throw Error(Fault::plan, fmt::format("'{}' comes before a stream that it reads; the pipeline must sort the plan",
                                         abridged(plan::name(plan, plan.owner(read)))));
  Stream& stream = streams_.back();
  stream.operands.push_back({operand, reach});
  if (const std::int64_t first = streams_[operand].first; first > plan.integer(plan.referent(read), Key::origin))
    stream.first = std::max(stream.first, by_oldest(reach).first_reading(first));
}

void Timeline::add_needs(std::span<Range> ranges) const {
  for (StreamId stream = size(); stream-- > 0;)
    for (const auto& [operand, reach] : streams_[stream].operands)
      ranges[operand] = hull(ranges[operand], reach.of(ranges[stream]));
}

std::vector<std::int64_t> Timeline::ends(std::span<const std::int64_t> lengths) const {
  std::vector<std::int64_t> ends(size());
  for (StreamId stream = 0; stream < size(); ++stream) {
    std::int64_t end = streams_[stream].is_read ? lengths[stream] : endless;
    for (const auto& [operand, reach] : streams_[stream].operands)
      if (ends[operand] != endless) end = std::min(end, reach.first_reading(ends[operand]));
    ends[stream] = std::max(end, streams_[stream].first);
  }
  return ends;
}

} // namespace rql::engine
