#include "core/engine/lowering/calls.hpp"

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/engine/lowering/operators.hpp"
#include "core/host/folding.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {

using plan::NodeId;

View Calls::scalar(NodeId call, std::span<const View> arguments, const Rows& rows) {
  Resolved resolved = resolve(call, arguments);
  recipe::Call recipe{&resolved.function, &resolved.overload};
  if (resolved.function.has_life_cycle)
    recipe.prepared = prepare(call, resolved, {{}, rows.interval});
  else if (const auto values = constants(graph_, resolved.arguments))
    return graph_.constant(host::call_once(resolved.function, resolved.overload, *values), resolved.shape);
  return graph_.derive(std::move(recipe), resolved.shape, std::move(resolved.arguments));
}

// The next two do not commute with a shift, as Graph::derive() would have it: a recurrence starts at an index, and
// the bits of a sliding merge depend on where time is cut.

View Calls::recurrence(NodeId call, std::span<const View> arguments, const Rows& rows) {
  const Resolved resolved = resolve(call, arguments);
  const Prepared prepared = prepare(call, resolved, {{}, rows.interval, plan_.integer(call, Key::rows)});
  return graph_.add(recipe::Recur{prepared, rows.first}, resolved.shape, resolved.arguments);
}

View Calls::aggregate(NodeId call, std::span<const View> arguments, const Rows& rows, const WindowEnds& windows) {
  const Resolved resolved = resolve(call, arguments);
  const Prepared prepared = prepare(call, resolved, {{}, rows.interval, windows.width, !plan_.has(call, Key::rows)});
  return graph_.add(recipe::Summarise{prepared, {}, windows, rows.first}, resolved.shape, resolved.arguments);
}

std::vector<View> Calls::stream_operator(NodeId call, std::span<const View> slots, const Rows& rows) {
  constexpr Shape shape{Type::float64};
  std::vector<View> operands;
  for (const View slot : slots) operands.push_back(convert(graph_, slot, shape));
  const Prepared prepared =
      prepare(call, resolve(call, std::span(operands).first(1)), {{}, rows.interval, std::ssize(slots)});
  const host::PreparedCall::Operation& declared = prepared->operation();
  // The plan's timing rests on what the operator declared when it was compiled, perhaps by another build of it.
  if (declared.interval != plan_.fraction(call, Key::interval) || declared.oldest != plan_.integer(call, Key::oldest) ||
      declared.newest != plan_.integer(call, Key::newest) || declared.slots != plan_.integer(call, Key::count))
    refuse(call,
           fmt::format("'{}' is no longer the operator that this plan was compiled with", plan::name(plan_, call)));

  const Fraction ratio = declared.interval / rows.interval;
  const recipe::Operate recipe{
      prepared,
      {static_cast<std::int64_t>(ratio.numerator()), static_cast<std::int64_t>(ratio.denominator())},
      rows.first};
  std::vector<View> results;
  if (declared.slots == 0) {
    for (const View operand : operands) results.push_back(graph_.add(recipe, shape, {operand}));
    return results;
  }
  const View records = graph_.add_wide(recipe, declared.slots, std::move(operands));
  for (std::int64_t slot = 0; slot < declared.slots; ++slot)
    results.push_back(graph_.derive(recipe::Pick{slot, declared.slots}, shape, {records}));
  return results;
}

Calls::Resolved Calls::resolve(NodeId call, std::span<const View> arguments) {
  const host::Function* const function = functions_.find(plan::name(plan_, call));
  if (function == nullptr || host::kind_of_call(function->form) != plan_.kind(call))
    refuse(call, fmt::format("'{}' is not a known RQL function of this form", abridged(plan::name(plan_, call))));
  std::vector<Shape> shapes;
  for (const View argument : arguments) shapes.push_back(argument.shape);
  const auto [overload, typing] = host::resolve(*function, shapes, plan_.integer(call, Key::length));
  if (!typing) refuse(call, typing.refusal);

  std::vector<View> converted;
  for (const View argument : arguments) {
    const auto type = static_cast<Type>(overload->parameters[converted.size()]);
    converted.push_back(convert(graph_, argument, {type, argument.shape.length}));
  }
  return {*function, *overload, typing.shape, std::move(converted)};
}

Prepared Calls::prepare(NodeId call, const Resolved& resolved, host::CallSite site) {
  site.settings = host::settings_of(plan_, call);
  Prepared& known = prepared_[{&resolved.overload, site}];
  if (known) return known;
  const host::Preparation preparation =
      host::prepare(plan_, call, resolved.function, resolved.overload, std::move(site));
  if (!preparation.call) refuse(preparation.refused_at, preparation.refusal);
  return known = preparation.call;
}

void Calls::refuse(NodeId node, const std::string& reason) const {
  throw Error(Fault::plan, reason.substr(0, reason.find('\n')), plan_.source().place(plan_.location(node)));
}

} // namespace rql::engine
