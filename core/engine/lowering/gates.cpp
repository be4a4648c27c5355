#include "core/engine/lowering/gates.hpp"

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {
namespace {

/// True at the last record of each run: the condition is true there, and in the next record of the stream `input` it is
/// false or NULL, or there is no next record. With `now` and `next` as 0 or 1, that is `now > next`.
Slots ends_of_runs(Lowering& lowering, const Slots& condition, StreamId input) {
  Builder& builder = lowering.builder;
  constexpr Shape shape{Type::float32};
  const Slots zero = builder.constant(0.0F, shape);
  const Slots now =
      builder.stored(builder.apply(Kind::not_equal, condition, builder.constant(0, {Type::integer})), shape);
  const plan::NodeId pad = builder.operation(Kind::pad, {&now, 1});
  builder.plan.set(pad, Key::shift, std::int64_t{1});
  builder.plan.set(pad, Key::origin, lowering.timetable[input].first);
  builder.plan.set(pad, Key::stream, lowering.name_of(input));
  // MAX skips a NULL, so this has none.
  const plan::NodeId next = builder.operation(Kind::fold, std::array{builder.column(pad, shape, 1), zero});
  builder.plan.set(next, Key::aggregate, static_cast<std::int64_t>(Aggregate::max));
  return builder.apply(Kind::greater, now, builder.column(next, shape, 1));
}

} // namespace

std::optional<Slots> lower_gate(Lowering& lowering, StreamId stream) {
  if (lowering.spacings[stream] == plan::Spacing::dense) return std::nullopt;
  const plan::Plan& streams = lowering.streams;
  const plan::NodeId from = plan::from(streams, streams.operands(streams.root())[stream]);
  const std::vector<Timetable::Operand>& operands = lowering.timetable[stream].operands;
  const auto condition = [&] { return lowering.records[operands[1].stream].from(0); };
  if (streams.kind(from) == Kind::where) return condition();
  if (streams.has(from, Key::runs)) return ends_of_runs(lowering, condition(), operands[1].stream);
  if (streams.has(from, Key::whole))
    return ends_of_runs(lowering, lowering.builder.constant(1, {Type::integer}), operands[0].stream);

  const auto refuse = [&](const std::string& message, const char* help) {
    return Error(Fault::plan, message, streams.source().place(streams.location(from)), {help});
  };
  const Reach& reach = operands[0].reach;
  if (streams.kind(from) == Kind::operator_call &&
      (reach.ratio != Ratio{} || reach.oldest_phase != 0 || reach.newest_phase != 0))
    throw refuse(
        fmt::format("'{}' works along time, but the result of EVERY ALL is one record", plan::name(streams, from)),
        "call it on the input, and take EVERY ALL of its result");
  if (streams.kind(from) == Kind::join && !streams.has_any(Kind::repeat))
    throw refuse("the result of EVERY ALL is joined, but not as a constant",
                 "compile the plan with the pass repeatWholeResults");
  return lowering.gates[operands[0].stream];
}

} // namespace rql::engine
