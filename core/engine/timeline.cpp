#include "core/engine/timeline.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {

using plan::NodeId;

Timeline::Timeline(const plan::Plan& plan, std::span<const StreamId> constants) {
  plan::Layouts layouts(plan);
  streams_.reserve(plan.operands(plan.root()).size());
  for (const NodeId node : plan.operands(plan.root())) {
    Stream stream{plan.kind(node) == Kind::source,
                  plan.fraction(node, Key::interval),
                  plan.integer(node, Key::origin),
                  plan.integer(node, Key::tail),
                  {}};
    if (is_stream(plan.kind(node)))
      for (const NodeId read : plan::reads(plan, node)) {
        const StreamId operand = plan.position(plan.referent(read));
        if (operand >= streams_.size())
          throw Error(Fault::plan,
                      fmt::format("'{}' comes before a stream that it reads; the pipeline must sort the plan",
                                  abridged(plan::name(plan, node))));
        stream.operands.push_back({operand, layouts.dependence(plan::from(plan, node), stream.operands.size()).reach});
      }
    streams_.push_back(std::move(stream));
  }
  for (const StreamId constant : constants) streams_[constant].is_read = false;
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
    ends[stream] = std::max(end, streams_[stream].origin);
  }
  return ends;
}

} // namespace rql::engine
