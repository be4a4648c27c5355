#include "core/engine/timeline.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {
namespace {

using plan::NodeId;

Ratio ratio_of(const plan::Plan& plan, NodeId stream, NodeId operand) {
  const Fraction ratio = plan.fraction(stream, Key::interval) / plan.fraction(operand, Key::interval);
  return {static_cast<std::int64_t>(ratio.numerator()), static_cast<std::int64_t>(ratio.denominator())};
}

Reach reach_of(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream, std::size_t operand) {
  const NodeId from = plan::from(plan, stream);
  const NodeId first = plan.referent(plan::reads(plan, stream)[0]);
  const auto sampled = [](Ratio ratio, std::int64_t phase) { return Reach{ratio, phase, phase}; };
  switch (plan.kind(from)) {
  case Kind::shift: return {.offset = -plan.integer(from, Key::distance)};
  case Kind::join: return {ratio_of(plan, stream, plan.referent(plan::reads(plan, stream)[operand]))};
  case Kind::interleave: return interleave_reach(ratio_of(plan, stream, first), operand);
  case Kind::decimate: return sampled(ratio_of(plan, stream, first), ratio_of(plan, stream, first).result - 1);
  case Kind::deinterleave_left:
    return sampled(ratio_of(plan, stream, first), ratio_of(plan, stream, first).operand - 1);
  case Kind::deinterleave_right: return {ratio_of(plan, stream, first)};
  case Kind::slide:
    return {{plan.integer(from, Key::step), layouts.width(first)}, 1 - std::abs(plan.integer(from, Key::length))};
  default: break;
  }
  std::int64_t rows = 1;
  for (const NodeId group : plan::window_groups(plan, stream)) rows = std::max(rows, plan.integer(group, Key::rows));
  return {.oldest_phase = 1 - rows};
}

} // namespace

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
        stream.operands.push_back({operand, reach_of(plan, layouts, node, stream.operands.size())});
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
