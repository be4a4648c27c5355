#include "core/engine/lowering/streams.hpp"

#include <algorithm>

#include "core/engine/lowering/expressions.hpp"
#include "core/engine/lowering/gates.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {
namespace {

using plan::NodeId;

Record constant_record(Builder& builder, const value::Schema& schema, const value::Records& constant) {
  Record record;
  const std::byte* bytes = constant.bytes;
  for (const auto& [name, shape, count] : schema)
    for (std::int64_t element = 0; element < count; ++element, bytes += shape.bytes()) {
      const bool is_null = constant.valid != nullptr && constant.valid[record.width()] == 0;
      record.append(builder.constant(is_null ? value::Scalar() : value::load(bytes, shape), shape));
    }
  return record;
}

/// Many neighbouring numbers of one type are loaded as one wide column, whether or not they are one field.
Record loaded_record(Builder& builder, const value::Schema& schema, std::int64_t origin) {
  Record record;
  for (auto field = schema.begin(); field != schema.end();) {
    const Shape shape = field->shape;
    std::int64_t count = 0;
    for (; field != schema.end() && field->shape == shape; ++field) count += field->count;
    const std::int64_t width = count >= least_wide && shape.type != Type::string ? count : 1;
    for (; count > 0; count -= width) {
      const NodeId load = builder.operation(Kind::load);
      builder.plan.set(load, Key::stream, builder.stream);
      builder.plan.set(load, Key::slot, record.width());
      builder.plan.set(load, Key::origin, origin);
      record.append(builder.column(load, shape, width));
    }
  }
  return record;
}

Record computed_record(Lowering& lowering, StreamId id, NodeId stream) {
  Record record;
  Expressions expressions(lowering, stream, Input(lowering, id, false));
  const plan::Plan& streams = lowering.streams;
  // Gives the number of slots that it has added.
  const auto add = [&](const Slots& values, NodeId field) {
    const Slots slots = lowering.builder.stored(values, plan::shape(streams, field));
    record.append(lowering.gates[id] ? lowering.builder.mask(slots, *lowering.gates[id]) : slots);
    return slots.count;
  };
  const std::span<const NodeId> fields = plan::fields(streams, stream);
  for (auto next = fields.begin(); next != fields.end(); ++next) {
    const auto many =
        std::find_if(next, fields.end(), [&](NodeId field) { return plan::is_like_fields(streams, field); });
    while (next != many) next += add(expressions.lower({next, many}), *next);
    if (many == fields.end()) break;
    for (std::int64_t done = 0; done < streams.integer(*many, Key::count, 1);)
      done += add(expressions.lower_like_fields(*many, done), *many);
  }
  return record;
}

NodeId add_sink(Builder& builder, std::span<const Slots> operands) {
  const NodeId sink = builder.operation(Kind::sink, operands);
  builder.plan.set(sink, Key::stream, builder.stream);
  return builder.plan.append(builder.plan.root(), sink);
}

void add_sinks(Lowering& lowering, NodeId stream, const Output& output) {
  Builder& builder = lowering.builder;
  builder.location = lowering.streams.location(stream);
  const std::optional<Slots>& gate = lowering.gates[output.stream];
  if (output.records) {
    std::vector<Slots> operands = lowering.records[output.stream].parts();
    if (gate) operands.push_back(*gate);
    const NodeId sink = add_sink(builder, operands);
    if (gate) builder.plan.set(sink, Key::gated, std::int64_t{1});
  }
  const std::span<const NodeId> rules = plan::rules(lowering.streams, stream);
  if (!output.rules || rules.empty()) return;
  Expressions conditions(lowering, stream, Input(lowering, output.stream, true));
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    const Slots condition = conditions.lower(rules.subspan(rule, 1));
    const NodeId sink = add_sink(builder, std::array{gate ? builder.mask(condition, *gate) : condition});
    builder.plan.set(sink, Key::rule, static_cast<std::int64_t>(rule));
  }
}

struct StreamUse {
  bool is_needed = false;
  Output output = {.records = false};
  /// The record of a constant source.
  const value::Records* constant = nullptr;
};

std::vector<StreamUse> uses_of_streams(const Timetable& timetable, std::span<const Output> outputs,
                                       std::span<const ConstantSource> constants) {
  std::vector<StreamUse> uses(timetable.size());
  for (const ConstantSource& constant : constants) uses[constant.stream].constant = &constant.record;
  for (const Output& output : outputs) {
    StreamUse& use = uses[output.stream];
    use.is_needed = true;
    use.output = {output.stream, use.output.records || output.records, use.output.rules || output.rules};
  }
  for (StreamId stream = uses.size(); stream-- > 0;)
    for (const Timetable::Operand& operand : timetable[stream].operands)
      uses[operand.stream].is_needed |= uses[stream].is_needed;
  return uses;
}

void lower_streams(Lowering&& lowering, std::span<const StreamUse> uses) {
  const plan::Plan& streams = lowering.streams;
  Builder& builder = lowering.builder;
  for (StreamId id = 0; id < uses.size(); ++id) {
    if (!uses[id].is_needed) continue;
    const NodeId stream = streams.operands(streams.root())[id];
    builder.stream = plan::name(streams, stream);
    builder.location = streams.location(stream);
    builder.interval = lowering.timetable[id].interval;
    lowering.gates[id] = lower_gate(lowering, id);
    // Every run gives a repeat its constant. Columns that are only to be shown load it, as if it were a source.
    if (uses[id].constant != nullptr)
      lowering.records[id] = constant_record(builder, plan::schema(streams, stream), *uses[id].constant);
    else if (!lowering.timetable[id].operands.empty() && streams.kind(plan::from(streams, stream)) != Kind::repeat)
      lowering.records[id] = computed_record(lowering, id, stream);
    else
      lowering.records[id] = loaded_record(builder, plan::schema(streams, stream), lowering.timetable[id].first);
    add_sinks(lowering, stream, uses[id].output);
  }
}

} // namespace

plan::Plan lower(const plan::Plan& streams, host::ColumnCalls& calls, const Timetable& timetable,
                 std::span<const Output> outputs, std::span<const ConstantSource> constants, bool is_live) {
  plan::Plan columns(streams.source());
  columns.keys() = streams.keys();
  const NodeId run = columns.append(columns.root(), columns.create(Kind::run, {}));
  if (is_live) columns.set(run, Key::live, std::int64_t{1});
  lower_streams({streams, timetable, calls, Builder(columns), plan::Layouts(streams),
                 std::vector<Record>(timetable.size()), plan::spacings(streams),
                 std::vector<std::optional<Slots>>(timetable.size())},
                uses_of_streams(timetable, outputs, constants));
  return columns;
}

} // namespace rql::engine
