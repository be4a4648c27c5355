#include "core/engine/lowering/builder.hpp"

#include "core/host/constants.hpp"
#include "core/plan/streams.hpp"
#include "core/value/typing.hpp"

namespace rql::engine {

using plan::NodeId;

Builder::~Builder() {
  for (const NodeId constant : constants_) plan.erase(constant);
}

NodeId Builder::operand(const Slots& slots) {
  if (is_constant(slots)) return plan.clone(slots.of);
  const NodeId view = plan.create(Kind::view, location);
  plan.set(view, Key::slot, slots.first);
  plan.set(view, Key::count, slots.count);
  plan.set(view, Key::column, plan::name(plan, slots.of));
  plan.set(view, Key::shift, slots.shift);
  return view;
}

NodeId Builder::operation(Kind kind, std::span<const Slots> operands) {
  const NodeId made = plan.create(kind, location);
  for (const Slots& slots : operands) plan.append(made, operand(slots));
  return made;
}

Slots Builder::column(NodeId operation, Shape shape, std::int64_t width) {
  return {plan::add_column(plan, operation, {shape, width, interval, stream, location}), shape, width};
}

Slots Builder::constant(const value::Scalar& value, Shape shape) {
  const NodeId made =
      value::is_null(value) ? plan.create(Kind::constant, location) : host::make_constant(plan, value, location);
  plan.set(made, Key::type, static_cast<std::int64_t>(shape.type));
  return {constants_.emplace_back(made), shape};
}

Slots Builder::stack(std::span<const Slots> parts) {
  if (parts.size() == 1) return parts[0];
  std::int64_t width = 0;
  for (const Slots& part : parts) width += part.count;
  return column(operation(Kind::stack, parts), parts[0].shape, width);
}

Slots Builder::stored(const Slots& slots, Shape shape) {
  if (slots.shape.type == shape.type && shape.type != Type::string) return slots;
  const NodeId convert = operation(Kind::convert, {&slots, 1});
  plan.set(convert, Key::type, static_cast<std::int64_t>(shape.type));
  if (shape.type == Type::string) plan.set(convert, Key::length, shape.length);
  return column(convert, shape, slots.count);
}

Slots Builder::apply(Kind kind, const Slots& a, const Slots& b) {
  return column(operation(kind, std::array{a, b}), value::operator_shape(kind, std::array{a.shape, b.shape}).shape, 1);
}

Slots Builder::sample(Slots slots, const Reach& reach) {
  if (is_constant(slots)) return slots;
  const bool is_whole = reach.ratio.result == 1;
  slots.shift += reach.offset + (is_whole ? reach.newest_phase : 0);
  if (reach.ratio == Ratio{}) return slots;
  const NodeId sample = operation(Kind::sample, {&slots, 1});
  plan.set(sample, Key::step, reach.ratio.operand);
  plan.set(sample, Key::phase, is_whole ? 0 : reach.newest_phase);
  plan.set(sample, Key::divisor, reach.ratio.result);
  return column(sample, slots.shape, slots.count);
}

} // namespace rql::engine
